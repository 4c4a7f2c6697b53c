import { groupBy } from '../../model/collections.js';

/** `from` comes after `to`. */
export interface Edge<Node> {
  from: Node;
  to: Node;
  /** A cycle is broken at its weakest edge. */
  strength: number;
}

export interface Sorted<Node, E> {
  /** Each node with the edges from it that hold, after all the nodes that those lead to. */
  order: { node: Node; edges: E[] }[];
  /** The cycles that were broken, each starting with the edge that was dropped. */
  cycles: E[][];
}

/** A topological sort that always succeeds. It does not recurse, so a chain may be of any length. */
export function sortTopologically<Node, E extends Edge<Node>>(
  nodes: readonly Node[],
  edges: readonly E[],
): Sorted<Node, E> {
  const [outgoing, incoming] = [groupBy(edges, ({ from }) => from), groupBy(edges, ({ to }) => to)];
  const waiting = new Map(nodes.map((node) => [node, new Set(outgoing.get(node))]));
  const ready: Node[] = [];
  const dropped = new Set<E>();
  const sorted: Sorted<Node, E> = { order: [], cycles: [] };

  const release = (node: Node) => waiting.get(node)?.size === 0 && waiting.delete(node) && ready.push(node);
  const settle = (edge: E) => waiting.get(edge.from)?.delete(edge) && release(edge.from);
  for (const node of nodes) release(node);

  for (let next = 0; next < nodes.length; ) {
    const node = ready[next];
    if (node === undefined) {
      const cycle = findCycle(waiting);
      const weakest = cycle.reduce((a, b) => (b.strength < a.strength ? b : a));
      const start = cycle.indexOf(weakest);
      sorted.cycles.push([...cycle.slice(start), ...cycle.slice(0, start)]);
      dropped.add(weakest);
      settle(weakest);
      continue;
    }
    next++;
    sorted.order.push({ node, edges: (outgoing.get(node) ?? []).filter((edge) => !dropped.has(edge)) });
    for (const edge of incoming.get(node) ?? []) settle(edge);
  }
  return sorted;
}

/** Every node that is left waits for another, so any walk ends in a cycle. */
function findCycle<Node, E extends Edge<Node>>(waiting: ReadonlyMap<Node, ReadonlySet<E>>): E[] {
  const path: E[] = [];
  const positions = new Map<Node | undefined, number>();
  let [node] = waiting.keys();
  while (!positions.has(node)) {
    positions.set(node, path.length);
    const [edge] = (node !== undefined && waiting.get(node)) || [];
    if (!edge) throw new Error('an edge leads to a node that is not being sorted');
    path.push(edge);
    node = edge.to;
  }
  return path.slice(positions.get(node));
}
