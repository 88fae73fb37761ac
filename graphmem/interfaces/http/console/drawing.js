// A memory in the middle, and those that it is tied to around it.
import { address } from "./cards.js";
import { clipped, svg } from "./dom.js";

const [WIDTH, HEIGHT, BOX_WIDTH, BOX_HEIGHT, LINE] = [760, 420, 168, 54, 25];
export const MOST_DRAWN = 8;

function lines(text) {
  const words = text.replace(/\s+/g, " ").trim();
  const space = words.length > LINE ? words.lastIndexOf(" ", LINE) : words.length;
  const end = space > 0 ? space : LINE;
  return [words.slice(0, end), clipped(words.slice(end).trim(), LINE - 1)].filter(Boolean);
}

function box(memory, [x, y], isCentre) {
  const label = lines(memory.title ?? memory.text.slice(0, 200));
  return svg(isCentre ? "g" : "a", { href: !isCentre && address(memory), class: `node ${memory.status} ${isCentre ? "centre" : ""}`, "data-kind": memory.kind },
    svg("title", {}, clipped(memory.text, 300)),
    svg("rect", { x: x - BOX_WIDTH / 2, y: y - BOX_HEIGHT / 2, width: BOX_WIDTH, height: BOX_HEIGHT, rx: 12 }),
    label.map((line, place) => svg("text", { x, y: y + 4.5 + (place - (label.length - 1) / 2) * 16 }, line)));
}

export function neighbourhood(memory, related) {
  const centre = [WIDTH / 2, HEIGHT / 2];
  const places = related.map((_, place) => {
    const angle = (2 * Math.PI * place) / related.length;
    return [centre[0] + (WIDTH / 2 - BOX_WIDTH / 2 - 4) * Math.cos(angle), centre[1] + (HEIGHT / 2 - BOX_HEIGHT / 2 - 4) * Math.sin(angle)];
  });
  const edges = related.map(({ relation }, place) => {
    const [x, y] = places[place];
    return svg("g", { class: "edge", "data-relation": relation },
      svg("line", { x1: centre[0], y1: centre[1], x2: x, y2: y }),
      svg("text", { x: (centre[0] + x) / 2, y: (centre[1] + y) / 2 - 5 }, relation.replaceAll("_", " ")));
  });
  const heights = [centre, ...places].map(([, y]) => y);
  const top = Math.min(...heights) - BOX_HEIGHT / 2 - 4;
  const viewBox = `0 ${top} ${WIDTH} ${Math.max(...heights) + BOX_HEIGHT / 2 + 4 - top}`;
  return svg("svg", { viewBox, role: "group", "aria-label": "Related memories" }, edges, box(memory, centre, true), related.map((each, place) => box(each.memory, places[place])));
}
