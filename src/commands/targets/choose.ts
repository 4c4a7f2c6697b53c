// From davit.yaml and the flags to the targets that a command runs on.
import type { Host } from '../../engine/host.js';
import { isGlobal } from '../../model/commands.js';
import { DavitError } from '../../model/errors.js';
import { digString } from '../../model/json.js';
import type { TargetRef } from '../../model/targets.js';
import type { SCHEMA } from '../../options/schema.js';
import { canonicalServer, pinnedContext } from './clusters.js';
import { type Config, readConfig, unknownTarget } from './config.js';
import type { ConfigDocument } from './document.js';
import { mergeLayers, takenBy } from './layers.js';
import { suggest } from './suggest.js';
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
    const isChosen = chosen.has(name);
    const { cluster, ...target } = await locate(document, config, name, { command, flags, isChosen }, host);
    if (isChosen) targets.set(name, target);
    // The other targets may have namespaces of their own in the cluster.
    if (cluster === undefined || (isGlobal(command) && !isChosen)) continue;
    const place = `${cluster} ${target.namespace}`;
    const other = places.get(place);
    if (other === undefined) places.set(place, name);
    else document.refuse(['targets', name], samePlace(target, other));
  }
  requireNoProblems(document);
  return config.waves.map((wave) => wave.flatMap((name) => targets.get(name) ?? [])).filter(({ length }) => length > 0);
}

export function samePlace({ name, namespace }: TargetRef, other: string): string {
  return namespace
    ? `the targets "${other}" and "${name}" are both the namespace "${namespace}" of one cluster, so each would undo the other. Give one another namespace or context, or remove it.`
    : `the targets "${other}" and "${name}" are in one cluster, so each would undo the other. Choose one of them with --target.`;
}

/** A target that is not chosen need not be in this person's kubeconfig. */
async function locate(
  document: ConfigDocument,
  config: Config,
  name: string,
  { command, flags, isChosen }: Pick<Choice, 'command' | 'flags'> & { isChosen: boolean },
  host: Pick<Host, 'contexts'>,
): Promise<Target & { cluster?: string }> {
  const path = ['targets', name];
  const refuse = (cause: string, ...key: string[]) =>
    document.refuse([...path, ...key], `the target "${name}" ${cause}`);
  const own = mergeLayers(config.defaults, config.targets.get(name) ?? {});
  own.inventory ??= `${config.name}-inventory`;
  const options = mergeLayers(takenBy(command, own, flags), flags);
  const [server, namespace = ''] = [digString(own, 'server'), digString(takenBy(command, own, {}), 'namespace')];
  let context = digString(own, 'context');
  const isNamed = context !== undefined || server !== undefined;
  if (!isNamed) refuse('has no "context". Name a context of your kubeconfig, or give the URL of its "server".');
  if (!namespace && !isGlobal(command) && isChosen) refuse('has no "namespace". Add one, there or to "defaults".');
  const source = document.place(path);
  if (command === 'render' || !isNamed) return { name, context: context ?? '', namespace, source, options };

  const kubeconfig = digString(flags, 'kubeconfig') ?? digString(own, 'kubeconfig');
  const contexts = await host.contexts(kubeconfig).catch((error: unknown) => {
    if (isChosen) throw error;
  });
  if (contexts && server !== undefined && isChosen) {
    const pinned = pinnedContext({ context, server }, contexts);
    if (pinned.problem) refuse(pinned.problem, 'server');
    context = pinned.context;
  } else if (contexts && context !== undefined && isChosen && !contexts.servers.has(context)) {
    const advice = suggest(context, contexts.servers.keys(), 'Check it against "kubectl config get-contexts".');
    refuse(`has the context "${context}", which your kubeconfig lacks. ${advice}`, 'context');
  }
  const url = server ?? contexts?.servers.get(context ?? '');
  const cluster = url ? canonicalServer(url) : `${kubeconfig} ${context}`;
  return {
    name,
    context: context ?? '',
    namespace,
    source,
    options: { ...options, context },
    ...(namespace || isGlobal(command) ? { cluster } : {}),
  };
}

function requireNoProblems({ problems }: ConfigDocument): void {
  if (problems.length > 0) throw new DavitError(problems.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0)));
}
