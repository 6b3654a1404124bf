// SPDX-License-Identifier: GPL-2.0-only
#include "capture/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The job may have built another at that path since. */
static bool is_same_file(Dwfl_Module *module, const struct stat *status,
			 const struct code_location *code)
{
	const unsigned char *id;
	GElf_Addr place;

	if (!code->build_id_size)
		return status->st_ino == code->inode && (__u64)status->st_size == code->file_size;
	return dwfl_module_build_id(module, &id, &place) == (int)code->build_id_size &&
	       !memcmp(id, code->build_id, code->build_id_size);
}

/* 0 if no part that is loaded has that offset in the file. */
static GElf_Addr address_of(Dwfl_Module *module, __u64 offset)
{
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	GElf_Phdr part;

	for (int i = 0; gelf_getphdr(elf, i, &part); i++)
		if (part.p_type == PT_LOAD && offset - part.p_offset < part.p_filesz)
			return offset - part.p_offset + part.p_vaddr + bias;
	return 0;
}

/* DWARF has the name as the source spells it, and knows of inlined functions. */
static const char *function_at(Dwfl_Module *module, GElf_Addr address)
{
	Dwarf_Die *scopes = NULL, *unit;
	const char *name = NULL;
	GElf_Addr bias;
	GElf_Off offset;
	GElf_Sym entry;
	int count;

	unit = dwfl_module_addrdie(module, address, &bias);
	count = unit ? dwarf_getscopes(unit, address - bias, &scopes) : 0;
	for (int i = 0; i < count && !name; i++)
		if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram ||
		    dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
			name = dwarf_diename(&scopes[i]);
	free(scopes);
	if (name)
		return name;
	/* In a stripped file the nearest symbol may be another function's. */
	name = dwfl_module_addrinfo(module, address, &offset, &entry, NULL, NULL, NULL);
	return name && offset < entry.st_size ? name : "";
}

static void describe(Dwfl_Module *module, GElf_Addr address, struct record_symbol *symbol)
{
	int line = 0;
	const char *file =
		dwfl_lineinfo(dwfl_module_getsrc(module, address), NULL, &line, NULL, NULL, NULL);

	(void)snprintf(symbol->function, SYMBOL_SIZE, "%s", function_at(module, address));
	(void)snprintf(symbol->file, SYMBOL_SIZE, "%s", file ? basename(file) : "");
	symbol->line = line;
}

bool find_symbol(const char *path, const struct code_location *code, struct record_symbol *symbol)
{
	static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	Dwfl *session = dwfl_begin(&callbacks);
	Dwfl_Module *module = NULL;
	GElf_Addr address = 0;
	struct stat status;

	if (session && !fstat(fd, &status) && S_ISREG(status.st_mode))
		module = dwfl_report_elf(session, path, path, fd, 0, true);
	if (!module)
		close(fd);
	else if (!dwfl_report_end(session, NULL, NULL) && is_same_file(module, &status, code))
		address = address_of(module, code->offset);
	if (address)
		describe(module, address, symbol);
	dwfl_end(session);
	return address;
}
