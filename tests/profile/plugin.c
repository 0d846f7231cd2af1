/* A library with one function, which no dynamic symbol names. NAME is its symbol. */
#ifndef NAME
#define NAME "first_plugin"
#endif

static void function(void (*mark)(const char *), const char *name) __asm__(NAME);

static void function(void (*mark)(const char *), const char *name)
{
	mark(name);
}

void (*const entry)(void (*)(const char *), const char *) = function;
