import { configMap, secret } from '../objects.js';
import { SECRET_PREFIX, SET_LABELS } from './manifests.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Every pod uses it, and no release declares it. */
export const VAULT = secret('vault', { TOKEN: `${SECRET_PREFIX}-vault` });

/** Objects that others put in the namespace. Only `applied` and `applied-labelled` may ever be pruned. */
export const NEIGHBOURS = {
  created: configMap('created', undefined, { labels: SET_LABELS }),
  applied: applied(configMap('applied')),
  'applied-labelled': applied(configMap('applied-labelled', undefined, { labels: SET_LABELS })),
  helm: marked('helm', { 'meta.helm.sh/release-name': 'cache' }),
  kept: marked('kept', { 'helm.sh/resource-policy': 'keep' }),
  inventoried: marked('inventoried', { 'config.k8s.io/owning-inventory': 'another' }),
  copied: applied(configMap('copied', undefined, { labels: SET_LABELS }), configMap('original')),
};

function marked(name, annotations) {
  return applied(configMap(name, undefined, { labels: SET_LABELS, annotations }));
}

function applied(object, recorded = object) {
  const annotations = { ...object.metadata.annotations, [LAST_APPLIED]: JSON.stringify(recorded) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}
