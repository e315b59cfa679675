noinst_LIBRARIES += launcher/options/liboptions.a
launcher_options_liboptions_a_SOURCES = launcher/options/options.h
