// The events of a command that runs on several targets.
import { createTargetsReporter } from '../../../src/report/targets/create.js';
import { phase, release, report, result, start } from '../runs.js';
import { terminal } from '../screen.js';

const creator = (waves) => (options) =>
  createTargetsReporter(
    options,
    waves.map((wave) => wave.map(target)),
  );

export const target = (name) => ({ name, context: `prod-${name}`, namespace: 'shop' });
export const reportOn = (waves, events, options = {}) => report(events.flat(9), { create: creator(waves), ...options });
export const terminalOn = (waves, columns = 100, rows = 24) => terminal(columns, rows, creator(waves));

/** The events as that target's. Each `result` is followed by its `ended`. */
export function of(name, ...events) {
  return events.flat().flatMap((event) => {
    const own = { ...event, ...(event.type === 'start' && { context: target(name).context }), target: name };
    return event.type === 'result' ? [own, ...ended(name, event.status)] : own;
  });
}

export const ended = (name, status = 'not-attempted') => of(name, { type: 'target', state: 'ended', status });

export function begun(names, command = 'deploy') {
  return names.flatMap((name) => of(name, start(command), phase('validate')));
}

export function waiting(names) {
  return names.flatMap((name) => of(name, phase('validate', 'succeeded'), { type: 'target', state: 'waiting' }));
}

/** A plain command's events, as a target's turn. */
export const turn = (name, [, ...events]) => of(name, { type: 'target', state: 'started' }, events);

/** Adds the last event, made from the targets' own results. */
export function finished(...parts) {
  const events = parts.flat(9);
  const results = events.filter(({ type }) => type === 'result');
  const all = (field) => results.flatMap((own) => own[field].map((item) => ({ ...item, target: own.target })));
  const targets = events
    .filter(({ state }) => state === 'ended')
    .map(({ target: name, status }) => {
      const { durationMs = 0, revision, resumed } = results.find((own) => own.target === name) ?? {};
      return { ...target(name), status, durationMs, ...(revision && { revision }), ...(resumed && { resumed }) };
    });
  const { status } = results.find((own) => own.status !== 'success') ?? results[0] ?? { status: 'interrupted' };
  const [errors, resources] = [all('errors'), all('resources')];
  return [...events, { type: 'result', schemaVersion: 1, status, durationMs: 9000, errors, resources, targets }];
}

export const withResult = (events, fields) => [...events.slice(0, -1), { ...events.at(-1), ...fields }];

export const WAVES = [['staging'], ['eu', 'us'], ['ap']];

/** Up to the second wave. `staging` had the release already. */
export function firstWave() {
  const names = WAVES.flat();
  return [
    ...begun(names),
    ...waiting(names),
    ...turn('staging', withResult(release(), { revision: 7, resumed: true })),
  ];
}

/** `eu` fails while `us` succeeds, so `ap` is not attempted. */
export function failingWave() {
  return finished(firstWave(), turn('eu', release({ crashes: true })), turn('us', release()), ended('ap'));
}

/** Every target fails its first validation with the problem that `problemOf` gives. */
export function refused(names, problemOf) {
  const failures = names.map((name) => of(name, phase('validate', 'failed'), result('failure', [], [problemOf(name)])));
  return finished(begun(names), failures);
}
