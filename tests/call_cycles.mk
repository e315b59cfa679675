# `make check-cycles` reads this after the Makefile. It is apart because it needs GNU make's
# functions, which Automake refuses.

# $(call objects_of,PROGRAM): its own object files, and those of the tree's libraries that it links.
objects_of = $($1_OBJECTS) \
	$(foreach library,$(filter %.a,$($1_LDADD)),$($(subst /,_,$(library:.a=_a))_OBJECTS))

call-cycles-of-%:
	@python3 $(top_srcdir)/tests/call_cycles.py $(lastword $(subst _, ,$*)) $(call objects_of,$*)
