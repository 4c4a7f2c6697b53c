// Answers every admission review with one JSON patch.
import { serveReviews } from './admission-server.js';

serveReviews(() => ({ patch: JSON.parse(process.argv[3]) }));
