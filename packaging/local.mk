# A folder that holds the link srun and a scancel to go with it, and a module for each of the two names.
as_srundir = $(pkglibexecdir)/as-srun
dist_as_srun_SCRIPTS = packaging/scancel
modulefilesdir = $(pkgdatadir)/modulefiles
module_names = pxrun pxrun-as-srun

EXTRA_DIST += packaging/modules/pxrun.in packaging/modules/pxrun-as-srun.in \
	packaging/spack/repo.yaml packaging/spack/packages/pxrun/package.py

install-exec-local:
	$(MKDIR_P) '$(DESTDIR)$(as_srundir)' '$(DESTDIR)$(bindir)'
	ln -sfr '$(DESTDIR)$(bindir)/pxrun' '$(DESTDIR)$(as_srundir)/srun'

install-data-local:
	for name in $(module_names); do \
		folder='$(DESTDIR)$(modulefilesdir)'/$$name; \
		$(MKDIR_P) "$$folder" && \
		sed -e 's|[@]VERSION@|$(VERSION)|' -e 's|[@]bindir@|$(bindir)|' \
			-e 's|[@]mandir@|$(mandir)|' -e 's|[@]as_srundir@|$(as_srundir)|' \
			$(top_srcdir)/packaging/modules/$$name.in >"$$folder/$(VERSION)" && \
		chmod 644 "$$folder/$(VERSION)" || exit; \
	done

uninstall-local:
	rm -f '$(DESTDIR)$(as_srundir)/srun'
	for name in $(module_names); do rm -f '$(DESTDIR)$(modulefilesdir)'/$$name/$(VERSION); done

# It skips all of its checks outside a job.
dist_pkglibexec_SCRIPTS = packaging/selftest
installcheck-local:
	'$(pkglibexecdir)/selftest'
