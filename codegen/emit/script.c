#include "codegen/emit/script.h"

#include <string.h>

#include "base/escape.h"
#include "codegen/compile.h"

#define TRACEFS "/sys/kernel/tracing"

static void add_path(struct buffer *line, const struct program *program, const char *root,
		     const struct step *step)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";
	struct buffer path = { .arena = line->arena };

	buffer_puts(&path, root);
	if (step->instance_id != INSTANCE_TOP)
		buffer_printf(&path, "instances/%s%s", program->instances[step->instance_id],
			      step->file ? "/" : "");
	buffer_puts(&path, step->file ? step->file : "");
	if (strspn(buffer_text(&path), plain) == path.length)
		buffer_add(line, path.bytes, path.length);
	else
		escape_shell(line, buffer_text(&path));
}

/* A shell's own printf may write each line apart, and the kernel takes each write for a command. */
static void add_lines(struct buffer *line, const char *text)
{
	struct buffer escaped = { .arena = line->arena };

	for (; *text; text++) {
		if (*text == '\n' || *text == '\\')
			buffer_putc(&escaped, '\\');
		buffer_putc(&escaped, *text == '\n' ? 'n' : *text);
	}
	buffer_puts(line, "env printf '%b\\n' ");
	escape_shell(line, buffer_text(&escaped));
}

static const char *command_of(struct arena *arena, const struct program *program, const char *root,
			      const struct step *step, bool undo)
{
	const char *text = undo ? step->undo : step->text;
	struct buffer line = { .arena = arena };

	if (step->kind == STEP_INSTANCE) {
		buffer_puts(&line, undo ? "rmdir " : "mkdir ");
	} else if (!*text) {
		buffer_puts(&line, "true > ");
	} else if (strchr(text, '\n')) {
		add_lines(&line, text);
		buffer_puts(&line, " >> ");
	} else {
		/* Some shells' echo would act on a backslash. */
		buffer_puts(&line,
			    strchr(text, '\\') || *text == '-' ? "printf '%s\\n' " : "echo ");
		escape_shell(&line, text);
		buffer_puts(&line, step->kind == STEP_APPEND ? " >> " : " > ");
	}
	add_path(&line, program, root, step);
	return buffer_text(&line);
}

void script_install(struct arena *arena, const struct program *program, const char *root,
		    struct commands *commands)
{
	LIST_EACH(step, program->install)
		LIST_PUSH(arena, *commands, command_of(arena, program, root, step, false));
	LIST_EACH(step, program->open)
		LIST_PUSH(arena, *commands, command_of(arena, program, root, step, false));
}

struct script {
	struct commands install, remove;
	struct commands folders; /* each shows that something which `remove` takes away is there */
};

static void add_removal(struct arena *arena, struct script *script, const struct program *program,
			const char *root, const struct step *step)
{
	LIST_PUSH(arena, script->remove, command_of(arena, program, root, step, true));
	if (step->kind == STEP_INSTANCE)
		LIST_PUSH(
			arena, script->folders,
			arena_printf(arena, "instances/%s", program->instances[step->instance_id]));
	else if (!strcmp(step->file, "dynamic_events"))
		LIST_PUSH(arena, script->folders,
			  arena_printf(arena, "events/%s", step->undo + strlen("-:")));
}

static struct script script_of(struct arena *arena, const struct emitted *queries, size_t count,
			       const char *root)
{
	struct script script = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct program *last = queries[count - 1 - i].program;

		script_install(arena, queries[i].program, root, &script.install);
		for (size_t j = last->install.count; j-- > 0;) {
			const struct step *step = &last->install.items[j];

			if (step->kind == STEP_INSTANCE || step->undo)
				add_removal(arena, &script, last, root, step);
		}
	}
	return script;
}

static void add_comment(struct buffer *out, struct text sql)
{
	while (sql.length) {
		const char *end = memchr(sql.bytes, '\n', sql.length);
		struct text line = { sql.bytes, end ? (size_t)(end - sql.bytes) : sql.length };

		sql.bytes += line.length + (end != NULL);
		sql.length -= line.length + (end != NULL);
		line.length -= line.length && line.bytes[line.length - 1] == '\r';
		buffer_puts(out, "#     ");
		escape_terminal(out, line);
		buffer_putc(out, '\n');
	}
}

static void add_result_files(struct buffer *out, const struct program *program)
{
	const char *shown = "";

	LIST_EACH(table, program->tables) {
		if (!table->partial || !strcmp(table->event, shown))
			continue;
		shown = table->event;
		buffer_printf(out, "# Its counts are in instances/%s/events/%s/hist\n",
			      program->instances[table->instance_id], table->event);
	}
	if (*shown)
		buffer_puts(
			out,
			"# They are raw. A maximum or a key is the value of its formula below, "
			"which may\n# add 2^63 or subtract from a constant. Merging entries, avg, "
			"HAVING and ORDER BY\n# are the reader's work; a materialized view does it "
			"all.\n");
	if (program->ring_scans.count)
		buffer_printf(out,
			      "# Its rows come from instances/%s/trace_pipe\n# A formula's value "
			      "may be printed with no sign there.\n",
			      program->instances[program->ring_scans.items[0].instance_id]);
}

/* The first instance says that the script is installed, so it stays while anything else does. */
static void add_remove_all(struct buffer *out, const struct script *script)
{
	buffer_puts(out, "remove_all() {\n");
	for (size_t i = 0; i + 1 < script->remove.count; i++)
		buffer_printf(out, "\t%s\n", script->remove.items[i]);
	for (size_t i = 0; i + 1 < script->folders.count; i++)
		buffer_printf(out, "\tis_gone %s || return\n", script->folders.items[i]);
	LIST_EACH(command, script->remove)
		if (command + 1 == script->remove.items + script->remove.count)
			buffer_printf(out, "\t%s\n", *command);
	buffer_puts(out, "}\n\n");
	if (script->folders.count > 1)
		buffer_puts(out,
			    "is_gone() {\n"
			    "\t[ -d \"$1\" ] || return 0\n"
			    "\techo \"$0: $1 is still in use; remove again once it is not\" >&2\n"
			    "\treturn 1\n"
			    "}\n\n");
}

static void add_switch_test(struct buffer *out, const struct emitted *queries, size_t count)
{
	size_t kprobes = 0;

	for (size_t i = 0; i < count; i++)
		kprobes += queries[i].program->kprobes.count;
	if (kprobes)
		buffer_puts(out, "\tif grep -qsx 0 " KPROBES_SWITCH " " FTRACE_SWITCH "; then\n"
				 "\t\techo \"$0: kprobes or ftrace are switched off\" >&2\n"
				 "\t\texit 1\n"
				 "\tfi\n");
}

void emit_script(struct arena *arena, const struct emitted *queries, size_t count,
		 struct buffer *out)
{
	struct script script = script_of(arena, queries, count, "");
	const char *first = count ? queries[0].program->prefix : "";

	buffer_puts(out, "#!/bin/sh\n# Run this as root to install histql's triggers, and with "
			 "\"remove\" to take them away.\n");
	for (size_t i = 0; i < count; i++) {
		buffer_puts(out, "#\n");
		add_comment(out, queries[i].sql);
		buffer_puts(out, "#\n");
		add_result_files(out, queries[i].program);
	}
	buffer_puts(out, "\ninstall_all() {\n");
	add_switch_test(out, queries, count);
	LIST_EACH(command, script.install)
		buffer_printf(out, "\t%s || return\n", *command);
	buffer_puts(out, "\treturn 0\n}\n\n");
	add_remove_all(out, &script);
	buffer_printf(out,
		      "cd " TRACEFS " || exit 1\n"
		      "case ${1:-install} in\n"
		      "install)\n"
		      "\tif [ -d instances/%s ]; then\n"
		      "\t\techo \"$0: already installed\" >&2\n"
		      "\t\texit 1\n"
		      "\tfi\n"
		      "\tinstall_all && exit 0\n"
		      "\tremove_all 2>/dev/null\n"
		      "\texit 1\n"
		      "\t;;\n"
		      "remove)\n"
		      "\t[ ! -d instances/%s ] || remove_all\n"
		      "\t;;\n"
		      "*)\n"
		      "\techo \"usage: $0 [remove]\" >&2\n"
		      "\texit 2\n"
		      "\t;;\n"
		      "esac\n",
		      first, first);
}

static void add_json_list(struct buffer *out, const char *name, struct commands commands)
{
	buffer_printf(out, "  \"%s\": [", name);
	LIST_EACH(command, commands) {
		buffer_puts(out, command == commands.items ? "\n    " : ",\n    ");
		escape_json(out, text_of(*command));
	}
	buffer_puts(out, "\n  ]");
}

void emit_json(struct arena *arena, const struct emitted *queries, size_t count, struct buffer *out)
{
	struct script script = script_of(arena, queries, count, TRACEFS "/");

	buffer_puts(out, "{\n");
	add_json_list(out, "install", script.install);
	buffer_puts(out, ",\n");
	add_json_list(out, "remove", script.remove);
	buffer_puts(out, "\n}\n");
}
