// SPDX-License-Identifier: GPL-2.0-only
#include "record/hooks.h"

const struct optional_hook optional_hooks[HOOK_COUNT] = {
	[HOOK_CONNECTS] = {"connects", "inet_sock_set_state tcp_destroy_sock",
			   "connects are not seen"},
	[HOOK_OOM_KILLS] = {"oom_kills", "mark_victim", "an OOM kill shows only as a SIGKILL"},
	[HOOK_SIGNALS] = {"signals", "signal_generate",
			  "signals are not seen, so a cancelled job may pass for a failed one"},
	[HOOK_FREES] = {"frees", "mm_filemap_delete_from_page_cache",
			"a segment's end is noticed up to a second late"},
};

void text_add_hook_losses(struct text *text, __u32 missing)
{
	const char *separator = "";

	for (int hook = 0; hook < HOOK_COUNT; hook++) {
		if (missing & HOOK_BIT(hook)) {
			text_add_format(text, "%s%s", separator, optional_hooks[hook].loss);
			separator = "; ";
		}
	}
}
