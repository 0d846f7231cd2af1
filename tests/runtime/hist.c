/* The reader of `hist` files, on text as the kernel prints it and as a user can bend it. */
#include "base/escape.h"
#include "base/scan.h"
#include "runtime/hist/deltas.h"
#include "tests/runtime/hist_model.h"
#include "tests/tap.h"

#define PAD_48 "                                                "
#define NAME(letters) "{ name: " letters PAD_48
#define COUNT(digit) " } hitcount:          " digit "\n"
#define FRAME(name) "         " name "+0x1/0x9\n"
#define FOUR(text) text text text text
#define HEAD "# event histogram\n#\n# trigger info: "
#define TOTALS "\nTotals:\n    Hits: 5\n    Entries: 1\n    Dropped: 2\n"

enum {
	ROUNDS = 20000
};

static struct cell name = { CELL_TEXT, "name", 255 }, comm = { CELL_TEXT, "name", 15 };
static struct cell number = { CELL_NUMBER, NULL, 0 }, stack = { CELL_STACK, NULL, 0 };

static const struct {
	const char *name;
	struct cell *key;
	uint64_t entries;
	const char *body, *wanted;
} cases[] = {
	{ "an empty table", &name, 0, "", "" },
	{ "a signed key, in both spellings", &number, 2,
	  "{ x+8:         -9" COUNT("1") "{ x+8: 18446744073709551607" COUNT("2"), "-9=1 -9=2 " },
	{ "a literal key has no label", &number, 1, "{ :          0" COUNT("3"), "0=3 " },
	{ "a number too large", &number, 1, "{ x: 18446744073709551616" COUNT("1"), "malformed" },
	{ "fewer entries than the total says", &number, 2, "{ x:          0" COUNT("3"),
	  "malformed" },
	{ "an entry cut short", &number, 1, "{ x:          0 } hitc", "malformed" },
	{ "plain names", &name, 2, NAME("ab") COUNT("1") NAME("cd") COUNT("2"), "ab=1 cd=2 " },
	{ "a task's name cannot forge a count", &comm, 1,
	  "{ name: } hitcount: 9\n{                                   " COUNT("1"),
	  "} hitcount: 9\n{=1 " },
	{ "a forged entry that is too short to be one is text", &name, 1,
	  "{ name: a" COUNT("9") "{ name: b                " COUNT("1"),
	  "a" COUNT("9") "{ name: b=1 " },
	{ "a forged entry among true ones", &name, 2,
	  NAME("ab") COUNT("9") NAME("cd") COUNT("1") NAME("ef") COUNT("2"), "ambiguous" },
	{ "a forged end just before the true one, with the right number of entries", &name, 2,
	  NAME("ab") COUNT("9") "{ name: c" COUNT("1") NAME("ef") COUNT("2"), "ambiguous" },
	{ "a stack of 6.1 loses tracing's frames", &stack, 1,
	  "{ stacktrace:\n" FRAME("event_hist_trigger") FRAME("f") "} hitcount:          1\n",
	  "f+0x1/0x9=1 " },
	{ "a stack in a field", &stack, 1, "{ st.stacktrace" FRAME("f") "} hitcount:          1\n",
	  "f+0x1/0x9=1 " },
	{ "a full stack ends in dots", &stack, 1,
	  "{ common_stacktrace:\n" FOUR(FOUR(FRAME("f"))) "} hitcount:          1\n",
	  FOUR(FOUR("f+0x1/0x9\n")) "...=1 " },
};

/* With `deltas`, shows the increase of each key. */
static const char *read_body(struct cell *key, const char *body, uint64_t entries,
			     struct deltas *deltas, struct buffer *out)
{
	struct table table = { .keys = { .items = key, .count = 1 } };
	struct hist_block block = { .body = text_of(body), .entries = entries };
	struct hist_reader *reader = hist_reader_new(&table);
	enum hist_verdict verdict = hist_reader_start(reader, &block);
	struct hist_entry entry;

	out->length = 0;
	if (verdict != HIST_CERTAIN)
		buffer_puts(out, verdict == HIST_AMBIGUOUS ? "ambiguous" : "malformed");
	while (deltas && hist_reader_next(reader, &entry))
		deltas_add(deltas, &entry, 1, 1);
	(void)hist_reader_start(reader, &block);
	while (hist_reader_next(reader, &entry)) {
		if (deltas && !deltas_take(deltas, &entry, 1, 1))
			continue;
		if (key->format == CELL_NUMBER)
			buffer_printf(out, "%" PRId64, entry.cells[0].integer);
		else
			buffer_add(out, entry.cells[0].text.bytes, entry.cells[0].text.length);
		buffer_printf(out, "=%" PRIu64 " ", entry.cells[1].bits);
	}
	hist_reader_free(reader);
	return buffer_text(out);
}

static void test_deltas(struct buffer *out)
{
	struct deltas deltas = { 0 };

	tap_is_str(read_body(&name, NAME("ab") COUNT("1") NAME("cd") COUNT("2"), 2, &deltas, out),
		   "ab=1 cd=2 ", "the first reading is all new");
	tap_is_str(read_body(&name,
			     NAME("ab") COUNT("3") NAME("cd") COUNT("2") NAME("ab") COUNT("4"), 3,
			     &deltas, out),
		   "ab=6 ", "keys that print alike add up, and an idle key is left out");
	deltas_free(&deltas);
}

static void test_blocks(void)
{
	struct text rest = text_of(HEAD "hist:keys=a if s == \"\n\" [active]\n#\n\nbody\n" TOTALS
					"\n\n" HEAD "hist:keys=b [paused]\n#\n\n" TOTALS);
	struct hist_block block;

	tap_ok(hist_next_block(&rest, &block) && block.is_active && block.body.length == 5 &&
		       text_contains(block.info, "keys=a") && block.hits == 5 &&
		       block.entries == 1 && block.dropped == 2,
	       "a block has its trigger, body and totals, though its filter holds a newline");
	tap_ok(hist_next_block(&rest, &block) && !block.is_active, "a paused trigger shows");
	tap_ok(!hist_next_block(&rest, &block), "the file ends");
}

static void test_seeded_tables(void)
{
	unsigned outcomes[MODEL_WRONG + 1] = { 0 };
	uint64_t state = 1;
	uint8_t bytes[400];

	for (unsigned round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < sizeof(bytes); i++) {
			state = state * 6364136223846793005U + 1442695040888963407U;
			bytes[i] = (uint8_t)(state >> 56);
		}
		outcomes[model_round_trip(bytes, sizeof(bytes))]++;
		model_read_anything(bytes, sizeof(bytes));
	}
	tap_is_int(outcomes[MODEL_WRONG], 0,
		   "no seeded table is misread, or refused without cause");
	tap_ok(outcomes[MODEL_REFUSED] && outcomes[MODEL_READ] > ROUNDS / 2,
	       "most seeded tables are read, and some refused");
}

int main(void)
{
	struct buffer out = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tap_is_str(read_body(cases[i].key, cases[i].body, cases[i].entries, NULL, &out),
			   cases[i].wanted, cases[i].name);
	test_deltas(&out);
	test_blocks();
	test_seeded_tables();
	buffer_free(&out);
	return tap_done();
}
