// SPDX-License-Identifier: GPL-2.0-only
/*
 * compare_types OBJECT: sets the types in a BPF object against the running kernel's. Prints a line
 * for each field or constant: its name, then "same", "absent" or "differs". A field of another size
 * would be read wrongly with no error, which is why this does not leave it to the loader.
 */
#include "workload.h"

#include <bpf/btf.h>

static struct btf *ours, *kernels;

/* Without typedefs, qualifiers and array bounds. */
static const struct btf_type *element(const struct btf *btf, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (btf_is_mod(type) || btf_is_typedef(type) || btf_is_array(type))
		type = btf__type_by_id(btf,
				       btf_is_array(type) ? btf_array(type)->type : type->type);
	return type;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as anonymous members nest
static const struct btf_type *find_field(const struct btf_type *outer, const char *name, bool *bits)
{
	for (int i = 0; outer && btf_is_composite(outer) && i < btf_vlen(outer); i++) {
		const char *own = btf__name_by_offset(kernels, btf_members(outer)[i].name_off);
		const struct btf_type *type = element(kernels, btf_members(outer)[i].type);

		*bits = btf_member_bitfield_size(outer, i);
		if (!strcmp(own, name) || (!*own && (type = find_field(type, name, bits))))
			return type;
	}
	return NULL;
}

static bool is_alike(const struct btf_type *a, const struct btf_type *b)
{
	if (btf_is_composite(a))
		return btf_is_composite(b) && !strcmp(btf__name_by_offset(ours, a->name_off),
						      btf__name_by_offset(kernels, b->name_off));
	if (btf_is_ptr(a))
		return btf_is_ptr(b);
	return (btf_is_int(b) || btf_is_enum(b)) && a->size == b->size;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as unnamed types nest
static void compare_fields(const char *path, const struct btf_type *own,
			   const struct btf_type *real)
{
	for (int i = 0; i < btf_vlen(own); i++) {
		const char *name = btf__name_by_offset(ours, btf_members(own)[i].name_off);
		const struct btf_type *type = element(ours, btf_members(own)[i].type), *found;
		bool bits = false;
		char inner[256];

		(void)snprintf(inner, sizeof(inner), "%s.%s", path, name);
		found = find_field(real, name, &bits);
		if (btf_is_composite(type) && !type->name_off)
			compare_fields(inner, type, found);
		else
			printf("%s %s\n", inner,
			       !found				? "absent"
			       : !bits && is_alike(type, found) ? "same"
								: "differs");
	}
}

static void compare_constants(const char *path, const struct btf_type *own,
			      const struct btf_type *real)
{
	for (int i = 0; i < btf_vlen(own); i++) {
		const char *name = btf__name_by_offset(ours, btf_enum(own)[i].name_off);
		bool found = false;

		for (int at = 0; real && at < btf_vlen(real); at++)
			found |= !strcmp(name,
					 btf__name_by_offset(kernels, btf_enum(real)[at].name_off));
		printf("%s.%s %s\n", path, name, found ? "same" : "absent");
	}
}

int main(int argc, char **argv)
{
	ours = argc == 2 ? btf__parse(argv[1], NULL) : NULL;
	kernels = btf__load_vmlinux_btf();
	if (!ours || !kernels)
		errx(EXIT_FAILURE, "cannot read the BTF");
	for (__u32 id = 1; id < btf__type_cnt(ours); id++) {
		const struct btf_type *own = btf__type_by_id(ours, id), *real;
		const char *name = btf__name_by_offset(ours, own->name_off);
		char *plain;
		int found;

		if (!*name || !(btf_is_struct(own) || btf_is_enum(own)))
			continue;
		plain = strdup(name);
		if (strstr(plain, "___"))
			*strstr(plain, "___") = '\0';
		found = btf__find_by_name_kind(kernels, plain, btf_kind(own));
		real = found < 0 ? NULL : btf__type_by_id(kernels, found);
		(btf_is_enum(own) ? compare_constants : compare_fields)(name, own, real);
		free(plain);
	}
	return 0;
}
