# Builds the console's files and the OpenAPI file into batchctl, as the table that assets.h declares.

WEB_ASSETS := batchctl/web/openapi.json $(sort $(wildcard $(addprefix batchctl/web/console/*.,html css js svg)))
WEB_OBJECT := $(BUILD)/obj/generated/web_assets.o

# The folder is a prerequisite so that removing a file is noticed too.
$(BUILD)/generated/web_assets.c: $(WEB_ASSETS) batchctl/web/console batchctl/web/assets.mk
	@mkdir -p $(@D)
	@{ echo '#include "batchctl/web/assets.h"'; \
	   echo 'const Asset web_assets[] = {'; \
	   for file in $(WEB_ASSETS); do \
	       echo "{\"$${file#batchctl/web/}\", (const unsigned char[]){"; \
	       od -An -v -tu1 $$file | sed 's/[0-9][0-9]*/&,/g'; \
	       echo "}, $$(wc -c <$$file)},"; \
	   done; \
	   echo '{0}};'; } >$@

$(WEB_OBJECT): $(BUILD)/generated/web_assets.c | packages
	@mkdir -p $(@D)
	@$(COMPILE) -c $< -o $@

$(ARCHIVE): $(WEB_OBJECT)
