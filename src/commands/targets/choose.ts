// From davit.yaml and the flags to the targets that a command runs on.
import type { Host } from '../../engine/host.js';
import { isGlobal } from '../../model/commands.js';
import { DavitError } from '../../model/errors.js';
import { digString } from '../../model/json.js';
import type { TargetRef } from '../../model/targets.js';
import type { SCHEMA } from '../../options/schema.js';
import { readConfig, unknownTarget } from './config.js';
import type { ConfigDocument } from './document.js';
import { mergeLayers, takenBy } from './layers.js';
import { canonicalServer, locate } from './locate.js';
import type { Layer } from './values.js';

export interface Target<Options = Layer> extends TargetRef {
  /** Where it is defined. */
  source: { file: string; line: number };
  options: Options;
}

export interface Choice {
  command: keyof typeof SCHEMA;
  /** Undefined for all. */
  names?: readonly string[];
  flags: Layer;
}

/** The chosen targets, by wave. It throws all the problems of the file, also those of the other targets. */
export async function chooseTargets(
  document: ConfigDocument,
  { command, names, flags }: Choice,
  host: Pick<Host, 'contexts'>,
): Promise<Target[][]> {
  const config = readConfig(document);
  const known = [...config.targets.keys()];
  for (const name of known.length > 0 ? (names ?? []) : [])
    if (!config.targets.has(name)) document.refuse(['targets'], unknownTarget(name, known));
  requireNoProblems(document);

  const chosen = new Set(names ?? known);
  const targets = new Map<string, Target>();
  const places = new Map<string, string>();
  for (const name of known) {
    const path = ['targets', name];
    const refuse = (cause: string, ...key: string[]) =>
      document.refuse([...path, ...key], `the target "${name}" ${cause}`);
    const own = mergeLayers(config.defaults, config.targets.get(name) ?? {});
    own.inventory ??= `${config.name}-inventory`;
    const [context, server, kubeconfig] = ['context', 'server', 'kubeconfig'].map((key) =>
      digString({ ...own, ...flags }, key),
    );
    const namespace = isGlobal(command) ? '' : digString(own, 'namespace');
    if (namespace === undefined) refuse('has no "namespace". Add one, there or to "defaults".');
    if ((context ?? server) === undefined)
      refuse('has no "context". Name a context of your kubeconfig, or give the URL of its "server".');
    if (namespace === undefined || (context ?? server) === undefined) continue;

    // A target that is not chosen need not be in this person's kubeconfig, and `render` needs no cluster.
    const connects = chosen.has(name) && command !== 'render';
    const contexts = await host.contexts(kubeconfig).catch((error) => (connects ? Promise.reject(error) : undefined));
    const located = connects && contexts ? locate({ context, server }, contexts) : { context: context ?? '' };
    if ('problem' in located) {
      refuse(located.problem, located.key);
      continue;
    }
    const options = { ...mergeLayers(takenBy(command, own, flags), flags), ...located };
    const target = { name, ...located, namespace, source: document.place(path), options };
    if (chosen.has(name)) targets.set(name, target);
    else if (isGlobal(command)) continue;

    const url = server ?? contexts?.servers.get(located.context);
    const cluster = url ? [canonicalServer(url), contexts?.routes.get(located.context)] : [kubeconfig, context];
    const place = JSON.stringify([...cluster, namespace]);
    const other = places.get(place);
    if (other === undefined) places.set(place, name);
    else document.refuse(path, samePlace(target, other));
  }
  requireNoProblems(document);
  return config.waves.map((wave) => wave.flatMap((name) => targets.get(name) ?? [])).filter(({ length }) => length > 0);
}

export function samePlace({ name, namespace }: TargetRef, other: string): string {
  return namespace
    ? `the targets "${other}" and "${name}" are both the namespace "${namespace}" of one cluster, so each would undo the other. Give one another namespace or context, or remove it.`
    : `the targets "${other}" and "${name}" are in one cluster, so each would undo the other. Choose one of them with --target.`;
}

function requireNoProblems({ problems }: ConfigDocument): void {
  if (problems.length > 0) throw new DavitError(problems.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0)));
}
