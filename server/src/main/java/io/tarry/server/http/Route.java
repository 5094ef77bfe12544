package io.tarry.server.http;

import io.netty.handler.codec.http.HttpMethod;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * One thing that the API does.
 *
 * @param path a pattern, whose groups are the call's path parts
 * @param parameters the names that its query may have
 * @param handler runs on a worker, and may block
 * @param carriesRecords whether its request or its answer has records, which take much heap as JSON
 */
record Route(
        HttpMethod method,
        Pattern path,
        Need need,
        List<String> parameters,
        Function<Call, Reply> handler,
        boolean carriesRecords) {
    static Route get(String path, Need need, Function<Call, Reply> handler, String... parameters) {
        return new Route(
                HttpMethod.GET, Pattern.compile(path), need, List.of(parameters), handler, /* carriesRecords= */ false);
    }

    static Route post(String path, Need need, Function<Call, Reply> handler, String... parameters) {
        return new Route(
                HttpMethod.POST,
                Pattern.compile(path),
                need,
                List.of(parameters),
                handler,
                /* carriesRecords= */ false);
    }

    Route withRecords() {
        return new Route(method, path, need, parameters, handler, /* carriesRecords= */ true);
    }
}
