/*
 * base/tournament.h - finds the earliest of many streams, each in time order, again and again.
 *
 * It is a winner tree. A heap branches on each comparison, which no processor can foresee when the
 * streams take turns; here a stream's path to the root is fixed. Of equal times, the stream with
 * the lower number wins. Inlined: it runs for each event.
 */
#ifndef BASE_TOURNAMENT_H
#define BASE_TOURNAMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The time of a stream that has ended. All times from just below it on count as equal. */
#define TOURNAMENT_OUT (UINT64_MAX - 1)

struct contender {
	uint64_t time;
	size_t stream;
};

/* The root is node 1, and stream n is node `leaves` + n. */
struct tournament {
	struct contender *nodes;
	size_t leaves;
};

/* How many nodes suffice for so many streams. */
static inline size_t tournament_nodes(size_t streams)
{
	return 4 * streams + 2;
}

static inline uint64_t tournament_time(uint64_t time)
{
	return time < TOURNAMENT_OUT ? time : TOURNAMENT_OUT - 1;
}

/* All the streams are out until they enter. */
static inline void tournament_clear(struct tournament *tournament, size_t streams)
{
	for (tournament->leaves = 1; tournament->leaves < streams;)
		tournament->leaves *= 2;
	for (size_t i = 1; i < 2 * tournament->leaves; i++)
		tournament->nodes[i] = (struct contender){ .time = TOURNAMENT_OUT };
}

/* `time` is a result of tournament_time(), or TOURNAMENT_OUT. */
static inline void tournament_enter(const struct tournament *tournament, size_t stream,
				    uint64_t time)
{
	struct contender *nodes = tournament->nodes;
	size_t at = tournament->leaves + stream;

	nodes[at] = (struct contender){ time, stream };
	while (at > 1) {
		struct contender rival = nodes[at ^ 1];
		size_t loses = -(size_t)(rival.time < time + (at & 1));

		time = rival.time < time ? rival.time : time;
		stream ^= (stream ^ rival.stream) & loses;
		at /= 2;
		nodes[at] = (struct contender){ time, stream };
	}
}

static inline bool tournament_is_over(const struct tournament *tournament)
{
	return tournament->nodes[1].time == TOURNAMENT_OUT;
}

static inline size_t tournament_winner(const struct tournament *tournament)
{
	return tournament->nodes[1].stream;
}

/* The earliest time of the other streams, up to which the winner can go on without a match. */
static inline uint64_t tournament_runner_up(const struct tournament *tournament)
{
	const struct contender *nodes = tournament->nodes;
	uint64_t time = TOURNAMENT_OUT;

	for (size_t at = tournament->leaves + tournament_winner(tournament); at > 1; at /= 2)
		time = nodes[at ^ 1].time < time ? nodes[at ^ 1].time : time;
	return time;
}

#endif
