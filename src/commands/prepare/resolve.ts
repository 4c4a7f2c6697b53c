// From the input, as it was read, to resources.
import type { Run } from '../../engine/run.js';
import type { Session } from '../../engine/session.js';
import type { Chart } from '../../manifests/helm/chart.js';
import { replaceImages } from '../../manifests/images.js';
import type { Input } from '../../manifests/read.js';
import { DavitError, type Problem } from '../../model/errors.js';
import type { Manifest } from '../../model/manifest.js';
import { groupKind, type ObjectRef } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import { membersOf } from '../../plan/helm/takeover.js';
import { type Occasion, outlivesItsManifest } from '../../plan/hooks/read.js';
import type { Kinds } from '../../plan/kinds.js';
import { impliedNamespace } from '../../plan/new-namespace.js';
import type { PlanOptions } from '../../plan/options.js';
import { type ResolvedResources, resolveResources } from '../../plan/resources.js';
import { discoverKinds, type NamespaceState, readNamespace } from '../../snapshot/cluster-info.js';
import { canaryRequestOf } from './canary.js';
import { type Connected, labelsOf, namespaceProblem } from './connect.js';
import { dependsOnCluster, type Gathered, gather } from './gather.js';

/** The input, checked against the kinds that the cluster serves. Its problems have not been reported yet. */
export interface Loaded
  extends Connected,
    Omit<ResolvedResources, 'notices'>,
    Pick<PlanOptions, 'spares' | 'helm' | 'canaryRequest'> {
  kinds: Kinds;
  blankInputs: Input['blank'];
  idSeed?: Input['idSeed'];
  /** All that was rendered, and what filters it. It does not depend on which hooks are due. */
  source?: readonly unknown[];
  /** Objects that a release says are the set's, for when a list or the inventory does not show them. */
  released?: readonly ObjectRef[];
  /** The target Namespace, if it does not exist yet and is to be created. It is one of the resources. */
  newNamespace?: Resource;
  /** Those of the resources that come from a chart's `crds/`. The chart has to be rendered again once they exist. */
  newCrds?: readonly Resource[];
  occasion?: Occasion;
  /** Defined if the resources depend on what is in the cluster. */
  reload?(): Promise<Loaded>;
}

export interface Opened {
  session: Session;
  input: Input;
  chart?: Chart;
}

export interface ClusterBasics {
  kinds: Kinds;
  namespace: NamespaceState;
}

export async function readBasics(session: Session): Promise<ClusterBasics> {
  const [kinds, namespace] = await Promise.all([
    discoverKinds(session),
    readNamespace(session, session.settings.namespace),
  ]);
  return { kinds, namespace };
}

export async function resolveInput(opened: Opened, { kinds, namespace }: ClusterBasics): Promise<Loaded> {
  const { session, input, chart } = opened;
  const { settings, command } = session;
  const gathered = await gather(session, kinds, input.manifests, chart);
  const { rendered, helm, situation } = gathered;
  const resolved = resolveManifests(session, input, kinds, gathered);
  const { problems } = resolved;
  if (problems.length + resolved.resources.length + (rendered?.existingCrds.length ?? 0) === 0)
    problems.push(emptyInputProblem(resolved));

  const isTarget = ({ ref }: Resource) => groupKind(ref) === 'Namespace' && ref.name === settings.namespace;
  const mayCreate = settings.createNamespace && command !== 'watch';
  if (namespace === 'absent' && mayCreate && !resolved.resources.some(isTarget))
    resolved.resources.unshift(impliedNamespace(settings.namespace));
  const newNamespace = namespace === 'absent' ? resolved.resources.find(isTarget) : undefined;
  const unusable = newNamespace ? undefined : namespaceProblem(session, namespace);
  if (unusable) throw new DavitError([unusable, ...problems]);

  const newCrds = new Set(rendered?.newCrds.map(({ object }) => object.metadata.name));
  const blankChart = settings.chart && rendered?.manifests.length === 0 ? [settings.chart] : [];
  return {
    ...resolved,
    filtered: [...resolved.filtered, ...(rendered?.existingCrds ?? [])],
    session,
    kinds,
    blankInputs: [...input.blank, ...blankChart],
    idSeed: input.idSeed,
    namespaceLabels: labelsOf(namespace),
    newNamespace,
    newCrds: resolved.resources.filter(({ ref, manifest }) => manifest.chartPart === 'crds' && newCrds.has(ref.name)),
    occasion: situation?.occasion,
    helm,
    canaryRequest: canaryRequestOf(session, resolved.checks ?? [], situation?.occasion),
    released: helm && membersOf(helm),
    spares: (object) => outlivesItsManifest(object, chart !== undefined),
    ...(dependsOnCluster(input.manifests, chart) && {
      reload: async () => resolveInput(opened, await readBasics(session)),
    }),
  };
}

/** Without `served` kinds, it finds only the problems that need no cluster. */
export function resolveManifests(run: Run, input: Input, served?: Kinds, { rendered, situation }: Gathered = {}) {
  const { settings, command } = run;
  const read = [...input.manifests, ...(rendered?.manifests ?? [])];
  learnFrom(run, read);
  const unread = [...input.problems, ...(rendered?.problems ?? [])];
  const { manifests, problems: unmatched } = replaceImages(read, settings.image ?? []);
  const isWhole = unread.length === 0 && (rendered !== undefined || settings.chart === undefined);

  const anywhere = settings.inventory !== undefined || command === 'watch';
  const { notices, ...resolved } = resolveResources(manifests, served, settings.scope, {
    ...settings,
    anywhere,
    ...situation,
  });
  for (const notice of [...input.notices, ...(rendered?.notices ?? [])]) run.notice('warning', notice);
  for (const { level, ...notice } of notices) run.notice(level, notice);
  const source = [settings.selectorAsFilter ? settings.scope.selector : {}, ...manifests.map(({ object }) => object)];
  // The image may be in the part that could not be read.
  return { ...resolved, source, problems: [...unread, ...(isWhole ? unmatched : []), ...resolved.problems] };
}

/** Masks the values of Secrets from here on. */
export function learnFrom({ masker }: Run, manifests: readonly Manifest[]): void {
  for (const { object } of manifests) {
    masker.addSecret(object);
    masker.addNames([object.metadata.name ?? '', object.metadata.namespace ?? '']);
  }
}

function emptyInputProblem({ filtered }: Pick<ResolvedResources, 'filtered'>): Problem {
  const cause =
    filtered.length > 0 ? 'Every object of the input is filtered out or skipped' : 'The input holds no objects';
  return { message: `${cause}, which is what a broken pipe or a wrong path looks like. Check where it comes from.` };
}
