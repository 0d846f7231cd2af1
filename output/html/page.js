// Sorts the tables of -F html, and draws its flame graphs and tips. All else needs no script.
// Text from the trace is only ever given to textContent.
"use strict";

function make(tag, properties, ...children) {
	const element = Object.assign(document.createElement(tag), properties);
	element.append(...children);
	return element;
}

const grouped = number => number.toLocaleString("en-US", { maximumFractionDigits: 3 });
const percent = share => `${(100 * share).toFixed(share < 0.001 ? 3 : 1)}%`;

function duration(amount) {
	const units = ["ns", "us", "ms", "s"];
	for (; amount >= 999.5 && units.length > 1; units.shift())
		amount /= 1000;
	return `${amount.toFixed(units[0] === "ns" ? 0 : (amount < 99.95) + (amount < 9.995))} ${units[0]}`;
}

// Tips

const tip = document.body.appendChild(make("div", { className: "tip", hidden: true }));

// `describe` gives the text for the element under the pointer, or nothing.
function offerTips(area, describe) {
	area.addEventListener("mousemove", ({ target, clientX, clientY }) => {
		const text = describe(target);
		tip.hidden = !text;
		if (!text)
			return;
		tip.textContent = text;
		const below = clientY + 18 + tip.offsetHeight < innerHeight;
		tip.style.left = `${Math.max(4, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
		tip.style.top = `${below ? clientY + 18 : clientY - 8 - tip.offsetHeight}px`;
	});
	area.addEventListener("mouseleave", () => tip.hidden = true);
}

// Queries

const KEYWORDS = `all and as asof between by capture case cast create desc distinct else end except
	exists explain from glob group having in intersect is join left like limit not null offset on or
	order over partition select set then union using values view when where with`.split(/\s+/);

function colourSql(block) {
	const tokens = block.textContent.split(/(--.*|\/\*[^]*?\*\/|'[^']*'|"[^"]*"|[\w$.]+)/);
	block.textContent = "";
	for (const token of tokens) {
		const className = /^(--|\/\*)/.test(token) ? "comment" : /^['\d$]/.test(token) ? "literal" :
			KEYWORDS.includes(token.toLowerCase()) && "keyword";
		block.append(className ? make("span", { className }, token) : token);
	}
}

// Tables

// Integers have 64 bits, which a Number would round.
const exactValue = ({ dataset: { v } }) => /^-?\d+$/.test(v) ? BigInt(v) : Number(v);

// NULL comes last either way, and equal rows keep the query's order.
function sortRows(table, rows, heading) {
	const isAmount = heading.matches(".n"), before = heading.getAttribute("aria-sort");
	const descends = before ? before === "ascending" : isAmount;
	const compare = isAmount ? (a, b) => (a > b) - (a < b) :
		new Intl.Collator("en", { numeric: true }).compare;
	const keyed = rows.map(row => {
		const cell = row.cells[heading.cellIndex];
		return { row, key: cell.matches(".null") ? null : isAmount ? exactValue(cell) : cell.textContent.trimStart() };
	});

	keyed.sort(({ key: a }, { key: b }) => a === null || b === null ? (a === null) - (b === null) :
		descends ? compare(b, a) : compare(a, b));
	table.tBodies[0].replaceChildren(...keyed.map(({ row }) => row));
	for (const other of heading.parentNode.cells)
		other.removeAttribute("aria-sort");
	heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
}

function drawCellBars(cells) {
	const values = cells.map(cell => Number(cell.dataset.v ?? 0));
	const most = Math.max(...values);
	if (cells.length > 1 && most > 0 && most < Infinity && Math.min(...values) >= 0)
		cells.forEach((cell, i) => cell.style.setProperty("--share", values[i] / most));
}

function setUpTable(table) {
	const rows = [...table.tBodies[0].rows], headings = [...table.tHead.rows[0].cells];
	for (const heading of headings) {
		heading.append(make("button", { title: "Sort" }, ...heading.childNodes));
		heading.addEventListener("click", () => sortRows(table, rows, heading));
		if ("bars" in heading.dataset)
			drawCellBars(rows.map(row => row.cells[heading.cellIndex]));
	}
	offerTips(table, cell => cell.dataset.v && headings[cell.cellIndex].dataset.unit &&
		`${grouped(exactValue(cell))} ns`);
}

function setUpHeatMap(table) {
	const edges = table.dataset.edges.split(" ");
	offerTips(table, cell => {
		if (!cell.dataset.n)
			return null;
		const [low, high] = cell.parentNode.cells, column = cell.cellIndex - 2;
		return `${grouped(BigInt(cell.dataset.n))} from ${low.textContent} to ${high.textContent}\n` +
			`ts ${edges[column]} to ${edges[column + 1]}`;
	});
}

// Flame graphs, with the root at the top so that it stays in place under a zoom.

const FRAME_HEIGHT = 19, NARROWEST_FRAME = 0.0015, NARROWEST_LABEL = 0.02;

// In the order of the lines, where each frame follows its parent.
function readFrames(figure) {
	const frames = [{ name: "all", kind: "l", weight: Number(figure.dataset.total), start: 0, depth: 0, children: [] }];
	for (const line of figure.querySelector("pre").textContent.split("\n").slice(0, -1)) {
		const [number, weight, text] = line.split("\t"), parent = frames[number];
		const frame = { name: text.slice(1), kind: text[0], weight: Number(weight), parent, depth: parent.depth + 1, children: [] };
		parent.children.push(frame);
		frames.push(frame);
	}
	for (const frame of frames) {
		let start = frame.start;
		for (const child of frame.children.sort((a, b) => b.weight - a.weight)) {
			child.start = start;
			start += child.weight;
		}
	}
	return frames;
}

// Warm for the kernel and cool for programs, and the same wherever a name recurs.
function hueOf({ name, kind }) {
	const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 7);
	return (kind === "u" ? 188 : 14) + hash % 34;
}

function setUpFlameGraph(figure) {
	const frames = readFrames(figure), [root] = frames, frameOf = new WeakMap();
	const amount = figure.dataset.unit ? duration : grouped;
	const area = make("div", { className: "frames" }), found = make("output");
	const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search the frames" });
	const reset = make("button", {}, "Reset zoom");
	let focus = root;

	function addBox(frame, left, width) {
		const box = make("div", { className: frame.kind }, width < NARROWEST_LABEL ? "" : frame.name);
		box.classList.toggle("caller", frame.depth < focus.depth);
		box.classList.toggle("match", Boolean(frame.matches));
		box.style.cssText = `left:${100 * left}%;width:${100 * width}%;` +
			`top:${frame.depth * FRAME_HEIGHT}px;--hue:${hueOf(frame)}`;
		frameOf.set(area.appendChild(box), frame);
	}

	function draw() {
		let deepest = 0;
		area.textContent = "";
		for (let caller = focus.parent; caller; caller = caller.parent)
			addBox(caller, 0, 1);
		for (const waiting = [focus]; waiting.length;) {
			const frame = waiting.pop();
			addBox(frame, (frame.start - focus.start) / focus.weight, frame.weight / focus.weight);
			deepest = Math.max(deepest, frame.depth);
			waiting.push(...frame.children.filter(child => child.weight >= NARROWEST_FRAME * focus.weight));
		}
		area.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
		reset.disabled = focus === root;
	}

	function zoom(frame) {
		focus = frame ?? focus;
		tip.hidden = true;
		draw();
	}

	// A match beneath another is not counted again.
	function find() {
		const wanted = search.value.toLowerCase();
		let weight = 0;
		for (const frame of frames.slice(1)) {
			frame.matches = wanted && frame.name.toLowerCase().includes(wanted);
			frame.isCounted = frame.matches || frame.parent.isCounted;
			if (frame.matches && !frame.parent.isCounted)
				weight += frame.weight;
		}
		found.textContent = wanted && `${amount(weight)}, ${percent(weight / root.weight)} of all`;
		area.classList.toggle("searching", Boolean(wanted));
		draw();
	}

	offerTips(area, box => {
		const frame = frameOf.get(box);
		return frame && `${frame.name}\n${amount(frame.weight)}, ${percent(frame.weight / root.weight)} of all`;
	});
	area.addEventListener("click", ({ target }) => zoom(frameOf.get(target)));
	reset.addEventListener("click", () => zoom(root));
	search.addEventListener("input", find);
	figure.append(make("figcaption", {}, make("b", {}, `${figure.dataset.weight}: ${amount(root.weight)}`),
		found, search, reset), area);
	draw();
}

document.querySelectorAll(".sql").forEach(colourSql);
document.querySelectorAll(".rows").forEach(setUpTable);
document.querySelectorAll(".heat").forEach(setUpHeatMap);
document.querySelectorAll(".flame").forEach(setUpFlameGraph);
