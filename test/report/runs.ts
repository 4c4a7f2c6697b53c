// Events to drive the reporters with, and a way to collect what they write.
import { Writable } from 'node:stream';
import fc from 'fast-check';
import { createReporter } from '../../src/report/create-reporter.js';

export function ref(text, namespace = 'shop') {
  const [kind, name] = text.split('/');
  return { group: '', kind, namespace, name };
}

export const start = (command = 'deploy', namespace = 'shop') => ({ type: 'start', command, context: 'eu', namespace });
export const phase = (phase, state = 'started') => ({ type: 'phase', phase, state });
export const notice = (level, message) => ({ type: 'notice', level, message });
export const resource = (name, rest = {}) => ({ ...ref(name), phase: 'apply', action: 'created', ...rest });

export function action(phase, name, action = 'created', rest = {}) {
  return { type: 'action', phase, resource: ref(name), action, ...rest };
}

export function progress(phase, name, message, state = 'waiting') {
  return { type: 'progress', phase, resource: ref(name), state, message };
}

export function verdict(phase, name, verdict = 'ready', message = 'done') {
  return { type: 'verdict', phase, resource: ref(name), verdict, message };
}

export function log(name, text, container = 'main') {
  return { type: 'log', resource: ref(name), pod: ref(name).name, container, text };
}

export function result(status, resources = [], errors = []) {
  return { type: 'result', schemaVersion: 1, status, durationMs: 4210, errors, resources };
}

/** Everything up to the plan, which lists these phases. */
export function validated(phases, command = 'deploy') {
  const plan = {
    type: 'plan',
    phases: phases.map((phase) => ({ phase, resources: [] })),
    namespaceLabels: { team: 'a' },
  };
  return [start(command), phase('validate'), phase('validate', 'succeeded'), plan];
}

export const CRASH = {
  verdict: 'failed',
  reason: 'CrashLoop',
  message: 'container web keeps exiting with code 3',
  file: 'manifests/web.yaml',
  line: 12,
  explanation: {
    hint: 'Fix what the log shows.',
    events: [{ object: 'Pod/web-1', reason: 'BackOff', message: 'Back-off restarting', count: 4 }],
    logs: [{ pod: 'web-1', container: 'web', lines: ['booting', 'no such table'] }],
  },
};

/** A migration that works, then a Deployment that does or does not. */
export function release({ crashes = false } = {}) {
  const web = resource('Deployment/web', { action: 'configured', ...(crashes ? CRASH : { verdict: 'ready' }) });
  const others = [
    resource('ConfigMap/settings', { phase: 'predeploy', action: 'unchanged', verdict: 'ready' }),
    resource('Pod/migrate', { phase: 'predeploy', verdict: 'ready' }),
  ];
  return [
    ...validated(['predeploy', 'apply', 'rollout']),
    phase('predeploy'),
    action('predeploy', 'ConfigMap/settings', 'unchanged'),
    verdict('predeploy', 'ConfigMap/settings'),
    action('predeploy', 'Pod/migrate'),
    progress('predeploy', 'Pod/migrate', 'running'),
    log('Pod/migrate', 'adding a column'),
    verdict('predeploy', 'Pod/migrate', 'ready', 'completed'),
    phase('predeploy', 'succeeded'),
    phase('apply'),
    action('apply', 'Deployment/web', 'configured'),
    phase('apply', 'succeeded'),
    phase('rollout'),
    progress('rollout', 'Deployment/web', '0/1 ready', crashes ? 'trouble' : 'waiting'),
    verdict('rollout', 'Deployment/web', web.verdict, web.message ?? '1/1 ready'),
    phase('rollout', crashes ? 'failed' : 'succeeded'),
    result(crashes ? 'failure' : 'success', [...others, web]),
  ];
}

const PIECES = [
  ...['\x1b', '\x1b[2J', '\x1b[1A', '\x1b]0;title\x07', '\x1bc', '\x9b2J', '\x85', '\x07', '\b', '\0', '\f'],
  ...['\r', '\n', '\n\n', '\t', ' ', '\u00a0', '\u2028', '\u202e', '\u200b', '\u200d', '\ufe0f', '\ud800'],
  ...[':', '::', '::error::', '::stop-commands::x', '#', '##', '[', '##[', '##[error]', '##vso[', '%', '%0A', ','],
  ...['`', '```', '~~~', '|', '\\', '<b>', '</table>', '<!--', '# ', '![x](y)', '*', '---', 'word'],
];

/** Text made of whatever means something to a terminal, a CI runner or Markdown. */
export const awkwardText = fc.string({
  unit: fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...PIECES) }, fc.string({ unit: 'binary', maxLength: 2 })),
  maxLength: 12,
});

/** A failed run with this text in every field that comes from a cluster or a manifest. */
export function runSaying(text) {
  const at = { resource: { group: '', kind: text, namespace: text, name: text }, phase: 'rollout', message: text };
  const explanation = {
    hint: text,
    events: [{ object: text, reason: text, message: text, count: 1 }],
    logs: [{ pod: text, container: text, lines: [text, text] }],
  };
  const object = { ...at.resource, phase: 'apply', message: text, reason: text, file: text };
  const resources = [
    { ...object, action: 'created', verdict: 'failed', explanation },
    { ...object, action: 'prune-skipped' },
    { ...object, action: 'configured', serving: { groups: [{ images: [text], pods: 1, ready: 1 }], rollingOut: true } },
    { ...object, action: 'configured', serving: { message: text }, task: 'running', readBy: [at.resource] },
    { ...object, action: 'configured', staleIn: [at.resource] },
  ];
  return [
    { type: 'start', command: 'deploy', context: text, namespace: text },
    phase('rollout'),
    { ...at, type: 'action', action: 'failed' },
    { ...at, type: 'progress', state: 'trouble' },
    { ...at, type: 'log', pod: text, container: text, text },
    { ...at, type: 'log', pod: `${text}#`, container: `[${text}`, text },
    { ...at, type: 'notice', level: 'warning', file: text },
    { ...at, type: 'verdict', verdict: 'failed' },
    phase('rollout', 'failed'),
    { ...result('failure', resources, [{ message: text }]), commit: text },
  ];
}

export function collector(properties = {}) {
  const stream = new Writable({
    write(chunk, _encoding, done) {
      stream.text += chunk;
      done();
    },
  });
  return Object.assign(stream, { text: '' }, properties);
}

/** What the reporters write for these events. `lines` is stderr without its prefixes, its times made `1s`. */
export async function report(events, { tty = false, create = createReporter, ...options } = {}) {
  const [stdout, stderr] = [collector(), collector({ isTTY: tty })];
  const reporter = await create({ output: 'text', verbosePrefix: false, env: {}, stdout, stderr, ...options });
  for (const event of events) reporter.report(event);
  await reporter.close();
  const lines = stderr.text.replace(/^\[.*?\t/gm, '').replace(/(took|after) [\d.]+s/g, '$1 1s');
  return { stdout: stdout.text, stderr: stderr.text, lines: lines.split('\n').slice(0, -1) };
}
