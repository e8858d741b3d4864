// A force layout: nodes repel each other, links pull like springs, and all drift toward the middle.

const REPULSION = 260;
const LINK_LENGTH = 45;
const GRAVITY = 0.07;
const WIDENING = 0.6; // gravity is weaker from the sides, since screens are wide
const DAMPING = 0.6;
const COOLING = 0.972;
const COLD = 0.01;
const SMALLEST_CELL = 0.01;
const GOLDEN_ANGLE = 2.4; // spreads the points of a spiral evenly

/** A quadtree, in which a far cell stands in for all its nodes (Barnes and Hut). */
function cellOf(nodes, left, top, size) {
  const cell = { x: 0, y: 0, mass: nodes.length, size, parts: [] };
  for (const node of nodes) {
    cell.x += node.x / nodes.length;
    cell.y += node.y / nodes.length;
  }
  if (nodes.length > 1 && size > SMALLEST_CELL) {
    const half = size / 2;
    const quarters = [[], [], [], []];
    for (const node of nodes) quarters[(node.x > left + half) + 2 * (node.y > top + half)].push(node);
    quarters.forEach((some, index) => {
      if (some.length) cell.parts.push(cellOf(some, left + (index % 2) * half, top + (index >> 1) * half, half));
    });
  }
  return cell;
}

function repel(node, cell, heat) {
  const dx = node.x - cell.x;
  const dy = node.y - cell.y;
  const squared = dx * dx + dy * dy;
  if (cell.parts.length && cell.size * cell.size > squared) {
    for (const part of cell.parts) repel(node, part, heat);
  } else {
    const push = (REPULSION * heat * cell.mass) / Math.max(squared, 25);
    node.vx += dx * push;
    node.vy += dy * push;
  }
}

/** A node with few links gives way to one with many. */
function pull(a, b, heat) {
  const distance = Math.hypot(b.x - a.x, b.y - a.y) || 1;
  const strength = (heat * (distance - LINK_LENGTH)) / distance / Math.min(a.neighbours.size, b.neighbours.size);
  const share = b.neighbours.size / (a.neighbours.size + b.neighbours.size);
  a.vx += (b.x - a.x) * strength * share;
  a.vy += (b.y - a.y) * strength * share;
  b.vx -= (b.x - a.x) * strength * (1 - share);
  b.vy -= (b.y - a.y) * strength * (1 - share);
}

/** Moves the nodes one step at a time until they are at rest. The same graph always comes to the same shape. */
export function* settle(nodes, links) {
  const folders = Map.groupBy(nodes, (node) => node.folder);
  const spiral = (index, spacing, along) => spacing * Math.sqrt(index) * along(index * GOLDEN_ANGLE);
  const apart = 30 * Math.sqrt(nodes.length / folders.size);
  [...folders.values()].forEach((members, folder) => {
    members.forEach((node, index) => {
      node.x = spiral(folder, apart, Math.cos) + spiral(index, 16, Math.cos);
      node.y = spiral(folder, apart, Math.sin) + spiral(index, 16, Math.sin);
      node.vx = node.vy = 0;
    });
  });
  for (let heat = 1; heat > COLD; heat *= COOLING) {
    const reach = nodes.reduce((most, node) => Math.max(most, Math.abs(node.x), Math.abs(node.y)), 1);
    const tree = cellOf(nodes, -reach, -reach, 2 * reach);
    for (const node of nodes) repel(node, tree, heat);
    for (const [a, b] of links) pull(a, b, heat);
    for (const node of nodes) {
      const gravity = heat * GRAVITY * (node.neighbours.size ? 1 : 2);
      node.vx = (node.vx - node.x * gravity * WIDENING) * DAMPING;
      node.vy = (node.vy - node.y * gravity) * DAMPING;
      node.x += node.vx;
      node.y += node.vy;
    }
    yield;
  }
}
