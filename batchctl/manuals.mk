# The manual pages, which each program prints from its own table of options, and completion for bash and zsh.

BASH_COMPLETION := $(BUILD)/share/bash-completion/completions/batchctl
ZSH_COMPLETION := $(BUILD)/share/zsh/site-functions/_batchctl
MANUALS := $(patsubst %,$(BUILD)/share/man/man1/%.1,batchctl batch-coordinator batch-worker) \
    $(BASH_COMPLETION) $(ZSH_COMPLETION)

$(BUILD)/share/man/man1/%.1: $(BUILD)/bin/%
	@mkdir -p $(@D)
	@$< --print-manual >$@

$(BASH_COMPLETION): batchctl/completions/batchctl.bash
	@install -D -m 644 $< $@

$(ZSH_COMPLETION): batchctl/completions/batchctl.zsh
	@install -D -m 644 $< $@
