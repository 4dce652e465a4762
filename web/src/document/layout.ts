import { graphlib, layout } from '@dagrejs/dagre';
import { splitSource, type Pipeline, type Point, type Step } from './pipeline';

export const NODE = { width: 224, height: 64 };
export const GAP = { x: 80, y: 48 };

export function tidyLayout(steps: Step[]): Map<string, Point> {
  const graph = new graphlib.Graph().setGraph({ rankdir: 'LR', ranksep: GAP.x, nodesep: GAP.y });
  // Numbered, because the library keeps nodes in an object, where a step named `constructor` would get lost.
  const ids = new Map(steps.map((step) => [step.name, `step${step.index}`]));
  for (const id of ids.values()) graph.setNode(id, { ...NODE });
  for (const step of steps) {
    for (const source of step.from) {
      const id = ids.get(splitSource(source).step);
      if (id) graph.setEdge(id, `step${step.index}`, {});
    }
  }
  layout(graph);
  return new Map(
    [...ids].map(([name, id]) => {
      const { x, y } = graph.node(id) as Point;
      return [name, { x: x - NODE.width / 2, y: y - NODE.height / 2 }];
    }),
  );
}

/** The point, or the first below it where a node covers no other. */
export function freePlace(point: Point, taken: Iterable<Point>): Point {
  const others = [...taken].filter(({ x }) => Math.abs(x - point.x) < NODE.width);
  let y = point.y;
  while (others.some((other) => Math.abs(other.y - y) < NODE.height + GAP.y / 2)) y += GAP.y / 2;
  return { x: point.x, y };
}

export const rightOf = ({ x, y }: Point): Point => ({ x: x + NODE.width + GAP.x, y });

/** A place for every step: the file's, or else one that is found for it. */
export function placesOf(pipeline: Pipeline): Map<string, Point> {
  const places = new Map<string, Point>();
  for (const { name } of pipeline.steps) {
    const point = pipeline.layout.get(name);
    if (point) places.set(name, point);
  }
  if (places.size === 0 && pipeline.steps.length > 0) return tidyLayout(pipeline.steps);
  for (const step of pipeline.steps.filter(({ name }) => !places.has(name))) {
    const source = places.get(splitSource(step.from[0] ?? '').step);
    places.set(step.name, freePlace(source ? rightOf(source) : { x: 0, y: 0 }, places.values()));
  }
  return places;
}
