// The part of the input that depends on the cluster: a chart's objects, and which hooks are due.
import type { Session } from '../../engine/session.js';
import type { Chart } from '../../manifests/helm/chart.js';
import { DavitError } from '../../model/errors.js';
import type { Manifest } from '../../model/manifest.js';
import type { HelmState } from '../../plan/helm/release.js';
import { membersOf } from '../../plan/helm/takeover.js';
import { dependsOnOccasion, readHook } from '../../plan/hooks/read.js';
import type { Situation } from '../../plan/hooks/schedule.js';
import type { Kinds } from '../../plan/kinds.js';
import { resolveResources } from '../../plan/resources.js';
import { readHelmState } from '../../snapshot/helm.js';
import { type RenderedChart, renderChart } from './chart.js';
import { type FoundOccasion, findOccasion } from './occasion.js';
import { isReadOnly, withReadOnlyHint } from './read-only.js';

export interface Gathered {
  /** Undefined if nothing in the input depends on it. */
  situation?: Situation;
  rendered?: RenderedChart;
  helm?: HelmState;
}

export function dependsOnCluster(manifests: readonly Manifest[], chart: Chart | undefined): boolean {
  return chart !== undefined || manifests.some(({ object }) => dependsOnOccasion(object));
}

export async function gather(
  session: Session,
  kinds: Kinds,
  manifests: readonly Manifest[],
  chart?: Chart,
): Promise<Gathered> {
  const { settings, command, host } = session;
  if (command === 'watch') {
    const rendered = chart && (await renderChart(session, chart, kinds, 'upgrade'));
    // Their deletion policies may have removed them.
    const isLasting = ({ object }: Manifest) => !readHook(object);
    return { rendered: rendered && { ...rendered, manifests: rendered.manifests.filter(isLasting) } };
  }
  if (!dependsOnCluster(manifests, chart)) return {};

  const { release: name, namespace, scope, takeOverHelm: takeOver = false } = settings;
  const driver = host.env.HELM_DRIVER;
  const withHint = (error: unknown) =>
    Promise.reject(error instanceof DavitError ? new DavitError(withReadOnlyHint(session, error.problems)) : error);
  const how = { takeOver, driver, isReadOnly: isReadOnly(session) };
  const helm =
    chart && name ? await readHelmState(session, kinds, { name, namespace }, how).catch(withHint) : undefined;
  const earlier = {
    released: helm ? membersOf(helm) : [],
    hasHelmSucceeded: helm?.release?.deployed.metadata.labels?.status === 'deployed',
  };
  const occasionOf = (all: readonly Manifest[]) => {
    const options = { ...settings, anywhere: true, occasion: 'install' as const };
    return findOccasion(session, kinds, {
      ...earlier,
      resources: resolveResources(all, kinds, scope, options).resources,
    });
  };

  // A chart's objects are known only once it is rendered, which takes the occasion. More objects can only turn a first
  // deploy into an upgrade.
  let found = chart ? await findOccasion(session, kinds, earlier) : await occasionOf(manifests);
  let rendered = chart && (await renderChart(session, chart, kinds, found.occasion));
  if (chart && rendered && rendered.manifests.length > 0 && (found.occasion === 'install' || found.doubt)) {
    const guessed = found;
    found = await occasionOf([...manifests, ...rendered.manifests]);
    if (guessed.occasion === 'upgrade') found = { ...guessed, nothingRuns: found.nothingRuns };
    else if (found.occasion === 'upgrade') rendered = await renderChart(session, chart, kinds, 'upgrade');
  }

  const hasHooks = [...manifests, ...(rendered?.manifests ?? [])].some(({ object }) => dependsOnOccasion(object));
  explain(session, found, helm, hasHooks);
  return { situation: found, rendered, helm };
}

function explain({ notice, settings }: Session, found: FoundOccasion, helm: HelmState | undefined, hasHooks: boolean) {
  const { occasion, doubt, nothingRuns } = found;
  const effect = nothingRuns
    ? 'No workload is live, so of the install hooks only migrations and what pods need are run.'
    : 'So install hooks do not run.';
  if (hasHooks && occasion === 'install' && settings.tasks)
    notice('info', 'This is a first deploy, so install hooks run.');
  else if (hasHooks && occasion === 'install')
    notice(
      'warning',
      'This is a first deploy, and --no-tasks skips its install tasks. If it succeeds, they never run.',
    );
  // A chart that is rendered for an upgrade may not show its install hooks. With no history, every upgrade is in doubt.
  if (doubt)
    notice(settings.history === 0 ? 'info' : 'warning', `This counts as an upgrade, because ${doubt}. ${effect}`);
  if (helm?.release)
    notice('info', `This deploy takes over the Helm release "${helm.name}", and then deletes Helm's records of it.`);
  else if (helm && !helm.isUnknown && settings.takeOverHelm && occasion === 'install')
    notice(
      'warning',
      `There is no Helm release "${helm.name}" to take over, so this installs a new one. Check --release against "helm list".`,
    );
}
