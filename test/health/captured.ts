// Judges the statuses in fixtures/statuses/, which were captured from a real cluster.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { healthOf } from '../../src/health/rules.js';
import { measureDurations } from '../../src/health/time/durations.js';
import { worstTrouble } from '../../src/health/time/grace.js';
import { groupOf } from '../../src/model/object.js';

/** An object, then its ReplicaSets, pods and events. */
export function captured(name) {
  const text = readFileSync(new URL(`../../fixtures/statuses/${name}.jsonl`, import.meta.url), 'utf8');
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** For a state that the test cluster cannot produce or hold still: `change` gets the object and its first pod. */
export function edited(name, change) {
  const objects = captured(name);
  change(
    objects[0],
    objects.find(({ kind }) => kind === 'Pod'),
    objects,
  );
  return objects;
}

const LONG_AGO = 0;
const MUCH_LATER = Date.parse('2999-01-01');

/**
 * By default all that was captured happened during the wait. With `leftover`, it all predates the wait.
 * `afterMs` is how long it has looked like this, and `denied` lists the kinds that may not be read.
 */
export function contextOf(
  objects,
  { leftover = false, afterMs = 0, denied = [], hasStatus = true, runtime = 'containerd://1.7.0', ...rest } = {},
) {
  const [object] = objects;
  const find = (kind, test) =>
    denied.includes(kind) ? undefined : objects.filter((it) => it.kind === kind && test(it));
  const seenAtZero = { get: () => 0 };
  const remembered = new Map();
  const { isRecent, hasLasted, timeLeft } = measureDurations(seenAtZero, afterMs, () =>
    leftover ? MUCH_LATER : LONG_AGO,
  );
  return {
    type: { group: groupOf(object.apiVersion), kind: object.kind, hasStatus },
    object,
    directives: {},
    written: true,
    task: false,
    runWroteNothing: false,
    settleMs: 3000,
    failureGraceMs: 30_000,
    isRecent,
    hasLasted,
    timeLeft,
    remember: (key, value) => remembered.set(key, remembered.get(key) ?? value).get(key),
    node: () => (denied.includes('Node') ? undefined : { status: { nodeInfo: { containerRuntimeVersion: runtime } } }),
    mayHaveExited: () => false,
    isLoaded: () => true,
    ownedBy: ({ kind }, owner) => find(kind, (it) => it.metadata.ownerReferences?.[0].uid === owner.metadata.uid),
    eventsAbout: (about) => find('Event', (it) => it.involvedObject.uid === about.metadata.uid),
    withLabels: ({ kind }, labels) =>
      find(kind, (it) =>
        Object.entries(labels).every(([key, value]) => (it.spec.template ?? it).metadata.labels?.[key] === value),
      ),
    ...rest,
  };
}

/** `ready: 1/1 ready`, `failed Stalled: ...`, and for trouble, when it fails: `at once`, `after grace` or `never`. */
export function summarize(health) {
  const trouble = health.state === 'waiting' && worstTrouble(health);
  const { reason, message } = trouble || health;
  const grace =
    { undefined: 'after grace', 0: 'at once', Infinity: 'never' }[trouble?.graceMs] ?? `after ${trouble.graceMs}ms`;
  const state = trouble ? `fails ${grace}` : health.state;
  return `${state}${reason ? ` ${reason}` : ''}: ${message}${health.notice ? ' (notice)' : ''}`;
}

/** Each row is a behaviour, a fixture's name or its objects, the summary or its pattern, and context options. */
export function table(rows) {
  for (const [behaviour, fixture, expected, options] of rows) {
    it(behaviour, () => {
      const objects = typeof fixture === 'string' ? captured(fixture) : fixture;
      const actual = summarize(healthOf(objects[0], contextOf(objects, options)));
      if (typeof expected === 'string') assert.equal(actual, expected);
      else assert.match(actual, expected);
    });
  }
}
