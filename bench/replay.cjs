// The least that a Node program could do with a deploy's requests: it sends them, and discards the responses.
// node replay.cjs FILE, which floor.ts writes. It is CommonJS because Node starts that sooner.
const { readFileSync } = require('node:fs');
const { connect } = require('node:http2');

const { origin, tls, authorization, waves } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
// With davit's flow-control windows, since the default ones would slow a large list.
const session = connect(origin, { ...tls, settings: { enablePush: false, initialWindowSize: 2 ** 24 } });
session.on('connect', () => session.setLocalWindowSize(2 ** 28));

function send({ headers, body, status }) {
  return new Promise((resolve, reject) => {
    const stream = session.request({ ...headers, ...authorization }, { endStream: !body });
    stream.on('response', ({ ':status': got }) => {
      if (got !== status) reject(new Error(`${headers[':path']} got ${got}, where davit got ${status}.`));
    });
    stream.on('error', reject).on('end', resolve).resume();
    if (body) stream.end(body);
  });
}

async function main() {
  for (const { requests, concurrency } of waves) {
    const queue = requests.values();
    const sender = async () => {
      for (const request of queue) await send(request);
    };
    await Promise.all(Array.from({ length: concurrency }, sender));
  }
  process.exit();
}

void main();
