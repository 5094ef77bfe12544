package io.tarry.server.http.route;

import io.netty.handler.codec.http.HttpMethod;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * One endpoint of the HTTP API.
 *
 * @param path a pattern, whose groups become the call's path parts
 * @param parameters the names of the query parameters that it accepts
 * @param handler runs on a worker thread, and may block
 * @param carriesRecords whether the request or the response contains records, which take a lot of heap as JSON
 * @param needsLeader whether only the leader can answer it, so that a follower has to forward it
 */
public record Route(
        HttpMethod method,
        Pattern path,
        RoutePermission permission,
        List<String> parameters,
        Function<ApiCall, HttpReply> handler,
        boolean carriesRecords,
        boolean needsLeader) {
    public static Route get(
            String path, RoutePermission permission, Function<ApiCall, HttpReply> handler, String... parameters) {
        return new Route(
                HttpMethod.GET,
                Pattern.compile(path),
                permission,
                List.of(parameters),
                handler,
                /* carriesRecords= */ false,
                /* needsLeader= */ false);
    }

    public static Route post(
            String path, RoutePermission permission, Function<ApiCall, HttpReply> handler, String... parameters) {
        return new Route(
                HttpMethod.POST,
                Pattern.compile(path),
                permission,
                List.of(parameters),
                handler,
                /* carriesRecords= */ false,
                /* needsLeader= */ false);
    }

    public Route withRecords() {
        return new Route(method, path, permission, parameters, handler, /* carriesRecords= */ true, needsLeader);
    }

    public Route onLeader() {
        return new Route(method, path, permission, parameters, handler, carriesRecords, /* needsLeader= */ true);
    }
}
