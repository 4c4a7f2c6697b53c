import { LAST_APPLIED } from '../apply/merge/last-applied.js';
import { DavitError } from '../model/errors.js';
import { dig, digObjects, isJsonObject, type JsonObject } from '../model/json.js';
import { type KubeObject, type Metadata, refOf } from '../model/object.js';
import { randomSuffix } from '../model/random.js';
import { ORIGIN } from '../model/stored-keys.js';

export const TASK_RUNNER = 'task-runner';

export interface Overrides {
  command?: readonly string[];
  args?: readonly string[];
  env?: readonly { name: string; value: string }[];
}

/** The Pod that `davit run` makes of a PodTemplate. One that is waited for is not restarted. */
export function podFromTemplate(template: KubeObject, overrides: Overrides, awaited: boolean): KubeObject {
  const inner = (field: string): JsonObject => [dig(template, 'template', field)].find(isJsonObject) ?? {};
  const containers = digObjects(inner('spec'), 'containers');
  if (!containers.some(({ name }) => name === TASK_RUNNER)) {
    const names = containers.map(({ name }) => name).join(', ');
    throw new DavitError([
      {
        resource: refOf(template),
        message: `it has no container named "${TASK_RUNNER}", only ${names}. Rename the one to run.`,
      },
    ]);
  }

  const { name = template.metadata.name ?? '', labels, annotations: declared = {} }: Metadata = inner('metadata');
  const { [LAST_APPLIED]: _wouldBePruned, ...annotations } = declared;
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      // The suffix is kept whole, so that a long name is unique too.
      name: `${name.slice(0, 46).replace(/\.$/, '')}-${randomSuffix(16)}`,
      namespace: template.metadata.namespace,
      labels,
      annotations: { ...annotations, [ORIGIN]: 'run' },
    },
    spec: {
      ...inner('spec'),
      ...(awaited && { restartPolicy: 'Never' }),
      containers: containers.map((container) =>
        container.name === TASK_RUNNER ? overridden(container, overrides) : container,
      ),
    },
  };
}

function overridden(container: JsonObject, { command, args, env = [] }: Overrides): JsonObject {
  return {
    ...container,
    ...(command && { command: [...command] }),
    ...(args && { args: [...args] }),
    env: [...digObjects(container, 'env'), ...env],
  };
}
