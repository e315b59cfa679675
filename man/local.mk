dist_man_MANS = man/pxrun.1 man/pxrun.conf.5 man/pxrund.8
