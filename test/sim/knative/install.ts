// Puts Knative's Service into the in-memory cluster. That tells kinds apart by name alone and has a Service already, so
// Knative's is stored as `KnativeService`, and renamed on its way to and from a client.
import { badRequest } from '../cluster/api/refusals.js';
import { connect } from '../cluster/client/connect.js';
import { conditionOf, control, dependentsOf, saveStatus } from '../cluster/controllers/controller.js';
import { equal, frozen, withSpec } from '../cluster/values.js';
import { reconcile } from './reconcile.js';
import { admit } from './webhook.js';

export const STORED_KIND = 'KnativeService';
const GROUP = 'serving.knative.dev';
const PROXY = { image: 'queue:1', readinessProbe: { httpGet: { port: 8012 } } };
/** How long the status goes on naming the previous Revision. */
const OUT_OF_DATE_MS = 1000;
const actor = 'controller:knative';

/** Gives the way to connect to the cluster from now on. */
export function installKnative(cluster) {
  const { api } = cluster;
  api.types.set(STORED_KIND, frozen({ ...api.typeOf('Service'), group: GROUP, kind: STORED_KIND }));
  runController(cluster);
  return (options) => renaming(connect({ ...cluster, api: admitting(cluster) }, options));
}

function runController(cluster) {
  const { api, store } = cluster;
  const heldUntil = new Map();
  const enqueue = control(cluster, STORED_KIND, 'Deployment', (service) => {
    const { uid } = service.metadata;
    if (Date.now() < heldUntil.get(uid)) return heldUntil.get(uid);
    const deployments = dependentsOf(store, service, 'Deployment');
    const { status, create, scaleToZero } = reconcile(service, deployments, store.list('Pod'), PROXY);
    if (create) api.create(frozen(create), { actor });
    if (scaleToZero) api.update(scaleToZero, withSpec(scaleToZero, { replicas: 0 }), { actor });
    saveStatus(store, service, status, actor);
    if (conditionOf(status, 'ConfigurationsReady').reason === 'OutOfDate')
      heldUntil.set(uid, Date.now() + OUT_OF_DATE_MS);
    return equal(status, service.status) ? undefined : Date.now() + 1;
  });
  store.subscribe('Pod', ({ object }) => enqueue(object.metadata.labels?.[`${GROUP}/serviceUID`]));
}

/** As in the real API server, the webhook sees the result of a write, whose fields have been tracked by then. */
function admitting({ api, store }) {
  const withWebhook =
    (verb) =>
    (...args) => {
      if ((args[0].kind ?? args[0]) !== STORED_KIND) return api[verb](...args);
      const { actor, dryRun, ...writer } = args.at(-1);
      const result = api[verb](...args.slice(0, -1), { ...writer, actor, dryRun: true });
      const live = store.get(STORED_KIND, result.metadata.namespace, result.metadata.name);
      const { service, refusal } = admit(result, live);
      if (refusal) throw badRequest(`admission webhook "validation.webhook.${GROUP}" denied the request: ${refusal}`);
      return live ? api.update(live, service, { actor, dryRun }) : api.insert(service, { actor, dryRun });
    };
  return { ...api, create: withWebhook('create'), replace: withWebhook('replace'), patch: withWebhook('patch') };
}

function renaming(connection) {
  const as = (kind) => {
    const rename = (value) => {
      if (Array.isArray(value)) return value.map(rename);
      return value?.group === GROUP || value?.apiVersion === `${GROUP}/v1` ? frozen({ ...value, kind }) : value;
    };
    return rename;
  };
  const [stored, served] = [as(STORED_KIND), as('Service')];
  const verbs = ['get', 'list', 'lastVersion', 'create', 'replace', 'patch', 'delete'].map((verb) => [
    verb,
    (...args) => connection[verb](...stored(args)).then(served),
  ]);
  return {
    ...connection,
    ...Object.fromEntries(verbs),
    discover: (options) => connection.discover(options).then((found) => ({ ...found, types: served(found.types) })),
    watch(type, namespace, handlers, options) {
      const onSync = (objects) => handlers.onSync(served(objects));
      const onChange = (object, deleted) => handlers.onChange(served(object), deleted);
      return connection.watch(stored(type), namespace, { onSync, onChange }, options);
    },
  };
}
