// The controllers of the add-ons, each as small as it can be. The argument says which one runs.
import { admit, api, base64, env, injectCaBundle, namespace, ownedBy, reconcile, setReady } from './runtime.mjs';

const core = (plural) => `/api/v1/namespaces/${namespace}/${plural}`;
const custom = (plural) => `/apis/${env.GROUP}/v1/namespaces/${namespace}/${plural}`;
const listed = async (path) => (await api('GET', path))?.items ?? [];

const PROGRAMS = {
  operator() {
    admit(({ spec }) => (spec.size > Number(env.MAX_SIZE) ? `the size may be at most ${env.MAX_SIZE}` : undefined));
    return reconcile(async () => {
      for (const widget of await listed(custom('widgets'))) {
        const { name, deletionTimestamp, finalizers } = widget.metadata;
        const setFinalizers = (finalizers) =>
          api('PATCH', `${custom('widgets')}/${name}`, { metadata: { finalizers } });
        if (deletionTimestamp) {
          await api('POST', core('configmaps'), { metadata: { name: `${name}-cleaned-up` } });
          await setFinalizers(null);
          continue;
        }
        if (!finalizers) await setFinalizers([`${env.GROUP}/cleanup`]);
        await setReady(custom('widgets'), widget);
      }
    });
  },

  certificateManager() {
    admit(({ spec }) => (spec.secretName ? undefined : 'it needs a secretName'));
    return reconcile(async () => {
      await injectCaBundle();
      for (const certificate of await listed(custom('certificates'))) {
        const metadata = { name: certificate.spec.secretName, ...ownedBy(certificate) };
        await api('POST', core('secrets'), { metadata, stringData: { 'tls.crt': 'issued' } });
        await setReady(custom('certificates'), certificate);
      }
    });
  },

  createCertificate() {
    const data = { TLS_CRT: base64(env.TLS_CRT), TLS_KEY: base64(env.TLS_KEY) };
    return api('POST', core('secrets'), { metadata: { name: 'admission' }, data });
  },

  async patchWebhook() {
    if (!(await injectCaBundle())) throw new Error('there is no webhook configuration');
  },

  ingressController() {
    admit(({ spec }) => (spec.defaultBackend ? undefined : 'it needs a default backend'));
    const ingresses = `/apis/networking.k8s.io/v1/namespaces/${namespace}/ingresses`;
    const status = { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } };
    return reconcile(async () => {
      for (const { metadata } of await listed(ingresses))
        await api('PATCH', `${ingresses}/${metadata.name}/status`, { status });
    });
  },
};

await PROGRAMS[process.argv[2]]();
