dist_man_MANS = man/pxrun.1 man/pxrun.conf.5 man/pxrun-placement.7 man/pxrund.8
