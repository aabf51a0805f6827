// Leads the wires of the picture from card to card. A card is a rectangle with its node.

const CARD = { width: 184, header: 52, chip: 24, port: 22, above: 26 };
const MOST_TO_AVOID = 150;

function cardOf(node) {
  const ports = node.ports.filter((port) => port !== "out");
  const portsTop = CARD.header + CARD.chip * node.extensions.length;
  const height = portsTop + CARD.port * ports.length + (portsTop > CARD.header || ports.length ? 6 : 0);
  const [x, y] = [Number(node.x), Number(node.y)];
  return { node, ports, portsTop, height, x, y, right: x + CARD.width, bottom: y + height };
}

function outletOf(card, port) {
  const at = card.ports.indexOf(port);
  return [card.right, card.y + (at < 0 ? CARD.header / 2 : card.portsTop + (at + 0.5) * CARD.port)];
}

// `lanes` holds the detours so far, so that no two run along each other.
function wireOf(source, port, target, cards, lanes) {
  const [x1, y1] = outletOf(source, port);
  const [x2, y2] = [target.x - 7, target.y + CARD.header / 2];
  const [left, right] = [Math.min(x1, x2), Math.max(x1, x2)];
  const between = (cards.length > MOST_TO_AVOID ? [source, target] : cards).filter((card) => card.x < right && card.right > left);
  // Near enough to where the curve runs.
  const heightAt = (x) => y1 + (y2 - y1) * Math.max(0, Math.min(1, (x - x1) / (x2 - x1)));
  const isInTheWay = (card) => {
    const heights = [heightAt(card.x), heightAt(card.right)];
    return card !== source && card !== target && Math.max(...heights) > card.y - 8 && Math.min(...heights) < card.bottom + 8;
  };
  if (x2 > x1 && !between.some(isInTheWay)) {
    const pull = Math.max(22, Math.min((x2 - x1) * 0.55, 160));
    const path = `M${x1} ${y1}C${x1 + pull} ${y1} ${x2 - pull} ${y2} ${x2} ${y2}`;
    return { path, end: [x2, y2], middle: [(x1 + x2) / 2, (y1 + y2) / 2] };
  }
  const spans = between.map((card) => [card.y - CARD.above - 12, card.bottom + 22]);
  for (const lane of lanes.slice(-MOST_TO_AVOID)) {
    if (lane.target !== target && lane.left < right && lane.right > left) spans.push([lane.y - 20, lane.y + 20]);
  }
  // A loop is expected below its cards.
  const cost = (y) => Math.abs(y - y1) + Math.abs(y - y2) + (x2 <= x1 && y < Math.min(y1, y2) ? 240 : 0);
  const free = [y1, y2, ...spans.flat()].filter((y) => !spans.some(([top, bottom]) => top < y && y < bottom));
  const [y] = free.sort((one, other) => cost(one) - cost(other));
  lanes.push({ y, left, right, target });
  const corners = [[x1, y1], [x1 + 16, y1], [x1 + 16, y], [x2 - 14, y], [x2 - 14, y2], [x2, y2]];
  return { path: rounded(corners), end: [x2, y2], middle: [(x1 + x2) / 2, y] };
}

function rounded(points) {
  const towards = ([x, y], [toX, toY]) => {
    const share = Math.min(0.5, 10 / Math.hypot(toX - x, toY - y));
    return `${x + (toX - x) * share} ${y + (toY - y) * share}`;
  };
  const bends = points.slice(1, -1).map((at, before) => `L${towards(at, points[before])}Q${at} ${towards(at, points[before + 2])}`);
  return `M${points[0]}${bends.join("")}L${points.at(-1)}`;
}

function tetherOf(owner, attached) {
  const [x1, x2] = [owner.x + CARD.width / 2, attached.x + CARD.width / 2];
  const pull = Math.max(30, Math.min(Math.abs(attached.y - owner.bottom) * 0.7, 140));
  return `M${x1} ${owner.bottom}C${x1} ${owner.bottom + pull} ${x2} ${attached.y - pull} ${x2} ${attached.y}`;
}
