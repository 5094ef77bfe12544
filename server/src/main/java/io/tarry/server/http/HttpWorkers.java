package io.tarry.server.http;

import io.tarry.server.http.route.Route;
import java.util.concurrent.Executor;

/**
 * The threads that run the routes. A request that waits for the answers of shards has threads of its own, because those answers need the others.
 * The queues are bounded by the number of connections, since each has at most one request in progress.
 *
 * @param records for the routes that convert records to or from JSON. It has only as many threads as the heap has room for.
 */
record HttpWorkers(Executor plain, Executor records, Executor plainFanOut, Executor recordsFanOut) {

    Executor forRoute(Route route) {
        return route.carriesRecords() ? records : plain;
    }

    Executor forFanOut(Route route) {
        return route.carriesRecords() ? recordsFanOut : plainFanOut;
    }
}
