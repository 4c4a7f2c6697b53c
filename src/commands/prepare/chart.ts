// Renders the chart of --chart against the cluster.
import type { Session } from '../../engine/session.js';
import type { Chart, Rendering } from '../../manifests/helm/chart.js';
import type { Capabilities } from '../../manifests/helm/options.js';
import { uniqueBy } from '../../model/collections.js';
import { digString } from '../../model/json.js';
import type { Manifest } from '../../model/manifest.js';
import { type ObjectRef, refOf } from '../../model/object.js';
import { apiVersionOf } from '../../model/resource-type.js';
import type { Occasion } from '../../plan/hooks/read.js';
import { isCrd, type Kinds, typesDefinedBy } from '../../plan/kinds.js';
import { isReadOnly } from './read-only.js';

const WITHOUT_LOOKUP =
  'The chart looks up an object that this account may not read, so it is rendered as if no lookup found anything. What depends on one may differ from a deploy.';

export interface RenderedChart extends Omit<Rendering, 'refusal'> {
  /** The CRDs of `crds/` that exist. As under Helm, they are neither updated nor deleted. */
  existingCrds: ObjectRef[];
  /** Those that are to be created, after which the chart has to be rendered again. They are among the manifests. */
  newCrds: Manifest[];
}

export async function renderChart(session: Session, chart: Chart, kinds: Kinds, occasion: Occasion) {
  const { cluster, settings } = session;
  const isUpgrade = occasion === 'upgrade';
  const kubeconfig = typeof settings.kubeconfig === 'string' ? settings.kubeconfig : undefined;
  const online = cluster.isInCluster ? {} : { context: cluster.context, kubeconfig };
  const { refusal, ...checked } = await chart.render({ isUpgrade, online });
  if (!refusal || (refusal === 'lookup' && !isReadOnly(session))) return withCrds(checked, kinds);
  if (refusal === 'lookup') {
    session.notice('warning', WITHOUT_LOOKUP);
    return withCrds(await chart.render({ isUpgrade, capabilities: await capabilitiesOf(session) }), kinds);
  }

  // Helm creates the CRDs before it renders. Only an unchecked rendering shows which those are, and which template has
  // the object that helm refused.
  const capabilities = await capabilitiesOf(session);
  const unchecked = withCrds(await chart.render({ isUpgrade, online, capabilities }), kinds);
  const isExcused = refusal === 'ownership' || (refusal === 'unknown-kind' && unchecked.newCrds.length > 0);
  return isExcused ? unchecked : { ...unchecked, problems: [...checked.problems, ...unchecked.problems] };
}

function withCrds({ manifests, problems, notices }: Rendering, kinds: Kinds): RenderedChart {
  const nameOf = ({ object }: Manifest) => object.metadata.name;
  const crds = manifests.filter(({ object }) => isCrd(object));
  const templated = new Set(crds.filter(({ chartPart }) => chartPart === 'templates').map(nameOf));
  const bundled = new Set(crds.filter(({ chartPart }) => chartPart === 'crds'));
  const own = uniqueBy(bundled, nameOf).filter((crd) => !templated.has(nameOf(crd)));
  // Discovery needs no permission, which an account for one namespace would lack.
  const isNew = ({ object }: Manifest) => typesDefinedBy(object).some((type) => !kinds.find(type));
  const newCrds = own.filter(isNew);
  return {
    manifests: [...newCrds, ...manifests.filter((manifest) => !bundled.has(manifest))],
    problems,
    notices,
    newCrds,
    existingCrds: own.filter((crd) => !isNew(crd)).map(({ object }) => ({ ...refOf(object), namespace: '' })),
  };
}

async function capabilitiesOf({ cluster, signal }: Session): Promise<Capabilities> {
  const [{ types }, version] = await Promise.all([cluster.discover({ signal }), cluster.query('/version', { signal })]);
  const names = types.flatMap((type) => [apiVersionOf(type), `${apiVersionOf(type)}/${type.kind}`]);
  return { kubeVersion: digString(version, 'gitVersion'), apiVersions: [...new Set(names)] };
}
