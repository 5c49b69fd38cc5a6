# SPDX-License-Identifier: MIT
# Static checks and formatting, of the whole tree or of the files and directories in FILES.

.PHONY: lint lint-checks format
lint:
	$(Q)packaging/install-packages build lint
	$(Q)$(MAKE) lint-checks

# In a make of its own, whose flags come from the packages just installed.
lint-checks:
	$(Q)$(SCRIPT) tests/lint/run $(FILES) -- $(BASE_CPPFLAGS) $(LINT_CPPFLAGS) $(WARNINGS)

format:
	$(Q)tests/lint/files $(FILES) | grep -E '\.(c|h|cc|cpp|hpp)$$' | xargs -r clang-format -i
