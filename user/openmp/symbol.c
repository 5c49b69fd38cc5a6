// SPDX-License-Identifier: MIT
/*
 * The body of a parallel construct is a local function, which dladdr() does not know. The file's
 * symbol table is read here, since libelf would be one more library inside the measured program.
 */
#include "openmp/symbol.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool lies_within(uint64_t offset, uint64_t length, size_t size)
{
	return offset <= size && length <= size - offset;
}

static char *search_table(const char *image, const Elf64_Shdr *table, const Elf64_Shdr *names,
			  uintptr_t address, uintptr_t *offset)
{
	const Elf64_Sym *symbols = (const void *)(image + table->sh_offset);

	for (size_t i = 0; i < table->sh_size / sizeof(*symbols); i++) {
		const Elf64_Sym *symbol = &symbols[i];

		if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
		    address - symbol->st_value >= symbol->st_size ||
		    symbol->st_name >= names->sh_size)
			continue;
		*offset = address - symbol->st_value;
		return strndup(image + names->sh_offset + symbol->st_name,
			       names->sh_size - symbol->st_name);
	}
	return NULL;
}

/* The loader needs no section headers, so a file that runs may still have bad ones. */
static char *search_image(const char *image, size_t size, uintptr_t address, uintptr_t *offset)
{
	const Elf64_Ehdr *header = (const void *)image;
	const Elf64_Shdr *sections;
	char *name = NULL;

	if (size < sizeof(*header) ||
	    !lies_within(header->e_shoff, header->e_shnum * sizeof(*sections), size))
		return NULL;
	sections = (const void *)(image + header->e_shoff);
	for (size_t i = 0; i < header->e_shnum && !name; i++) {
		const Elf64_Shdr *table = &sections[i], *names;

		if ((table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) ||
		    table->sh_link >= header->e_shnum)
			continue;
		names = &sections[table->sh_link];
		if (lies_within(table->sh_offset, table->sh_size, size) &&
		    lies_within(names->sh_offset, names->sh_size, size))
			name = search_table(image, table, names, address, offset);
	}
	return name;
}

char *symbol_find(const char *path, uintptr_t address, uintptr_t *offset)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *image = MAP_FAILED;
	struct stat status;
	char *name;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status))
		image = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (image == MAP_FAILED)
		return NULL;
	name = search_image(image, status.st_size, address, offset);
	munmap(image, status.st_size);
	return name;
}
