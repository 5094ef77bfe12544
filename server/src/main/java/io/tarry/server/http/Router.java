package io.tarry.server.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.QueryStringEncoder;
import io.tarry.broker.Broker;
import io.tarry.broker.access.Permissions;
import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.node.NodeShards;
import io.tarry.server.http.api.NodeRoutes;
import io.tarry.server.http.api.NodeServices;
import io.tarry.server.http.api.RecentFigures;
import io.tarry.server.http.api.ShardRoutes;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.shards.FanOut;
import io.tarry.server.http.shards.FanOutTable;
import io.tarry.server.show.Json;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.monitor.ThrottledLog;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Dispatches each request to its route, and turns every failure into a JSON error response. */
record Router(
        CrossSiteGuard crossSiteGuard,
        HttpAuthenticator authenticator,
        List<Route> nodeRoutes,
        NodeShards<? extends ShardRoutes.Source> shards,
        HttpWorkers workers,
        ThrottledLog failures) {
    private static final Logger LOG = LoggerFactory.getLogger(Router.class);

    static Router of(
            NodeServices node,
            RecentFigures figures,
            CrossSiteGuard crossSiteGuard,
            HttpAuthenticator authenticator,
            HttpWorkers workers) {
        return new Router(
                crossSiteGuard,
                authenticator,
                new NodeRoutes(node, figures).routes(),
                node.shards(),
                workers,
                new ThrottledLog(LOG, node.resources().env().clock()::monotonicNs));
    }

    /** Handles a request. The caller may release the request as soon as this returns. */
    CompletableFuture<FullHttpResponse> answer(FullHttpRequest request, Channel channel) {
        try {
            checkSyntax(request);
            crossSiteGuard.check(request);
            return route(callOf(request, channel))
                    .exceptionally(Router::refusal)
                    .thenApply(this::toResponse);
        } catch (RuntimeException e) {
            return CompletableFuture.completedFuture(refusal(e).toResponse());
        }
    }

    /** Answers a request that another node has forwarded. It is never forwarded again, because two nodes may each take the other for the leader. */
    CompletableFuture<ByteBuffer> answerForwarded(int shard, ByteBuffer request) {
        return CompletableFuture.completedFuture(request)
                .thenCompose(bytes -> runOn(
                        shard, HttpCall.decode(bytes, authenticator.access().get())))
                .exceptionally(Router::refusal)
                .thenApply(HttpCall::encodeReply);
    }

    private FullHttpResponse toResponse(HttpReply reply) {
        FullHttpResponse response = reply.toResponse();
        if (reply.status().equals(HttpResponseStatus.UNAUTHORIZED)) {
            response.headers().set(HttpHeaderNames.WWW_AUTHENTICATE, authenticator.challenge());
        }
        return response;
    }

    private static void checkSyntax(FullHttpRequest request) {
        if (request.decoderResult().cause() instanceof HttpError refusal) {
            throw refusal;
        }
        if (request.decoderResult().isFailure()) {
            throw HttpError.badRequest(
                    request.decoderResult().cause() instanceof TooLongFrameException
                            ? "The request line and the headers may each take " + HttpApi.MAX_HEAD_BYTES + " bytes."
                            : "This port speaks HTTP. Kafka's clients need the broker's other port.");
        }
    }

    private HttpCall callOf(FullHttpRequest request, Channel channel) {
        QueryStringDecoder uri = HttpCall.parseUri(request.uri());
        try {
            uri.path();
            uri.parameters();
        } catch (IllegalArgumentException e) {
            throw HttpError.badRequest(
                    "The URL has a % that two hexadecimal digits do not follow. Write % itself as %25.");
        }
        String authorization = request.headers().get(HttpHeaderNames.AUTHORIZATION, "");
        return new HttpCall(
                // The HTTP codec leaves the body out of the answer to a HEAD request.
                request.method().equals(HttpMethod.HEAD) ? HttpMethod.GET : request.method(),
                uri,
                ByteBuffer.wrap(ByteBufUtil.getBytes(request.content())),
                () -> permissionsOf(channel, authorization));
    }

    private CompletableFuture<HttpReply> route(HttpCall call) {
        String path = call.uri().rawPath();
        List<Route> ofNode = onPath(nodeRoutes, path);
        if (!ofNode.isEmpty()) {
            return run(choose(ofNode, call), call);
        }
        var visit = shards.enterNewest();
        if (visit == null) {
            throw HttpError.logNotOpen();
        }
        ShardRoutes shard = visit.shard().routes();
        Route route;
        try {
            route = choose(onPath(shard.all(), path), call);
        } catch (RuntimeException e) {
            visit.close();
            throw e;
        }
        boolean isSharded = shard.broker().sharding().directory().isSharded();
        Optional<Function<FanOut, HttpReply>> fanOut = isSharded ? FanOutTable.handlerOf(route) : Optional.empty();
        if (fanOut.isPresent()) {
            visit.close();
            return run(
                    route,
                    call,
                    workers.forFanOut(route),
                    matched -> fanOut.get()
                            .apply(new FanOut(
                                    matched, path, shard.broker(), senderFor(call, matched, shard.broker()))));
        }
        return visit.until(
                () -> route.needsLeader() && !shard.isLeading() ? forward(shard, call) : run(route, call),
                Errors.NOT_LEADER_OR_FOLLOWER);
    }

    /** A shard's leader answers if there is one. Otherwise a replica on this node does, as far as a follower can. */
    private FanOut.Sender senderFor(HttpCall original, ApiCall matched, Broker entered) {
        ShardDirectory directory = entered.sharding().directory();
        return (shard, path, query, body) -> {
            var uri = new QueryStringEncoder(path);
            query.forEach((name, values) -> values.forEach(value -> uri.addParam(name, value)));
            var call = new HttpCall(original.method(), HttpCall.parseUri(uri.toString()), body, matched::permissions);
            boolean isHere = directory
                    .leaderOf(shard)
                    .map(leader -> leader.id() == entered.config().nodeId())
                    .orElse(shards.peek(shard) != null);
            return (isHere
                            ? completedFuture(call).thenCompose(same -> runOn(shard, call))
                            : directory
                                    .call(
                                            shard,
                                            ShardCall.FORWARD_HTTP,
                                            call.encode(matched.permissions()),
                                            ShardRoutes.FORWARD_TIMEOUT_MS)
                                    .thenApply(HttpCall::decodeReply))
                    .exceptionally(Router::refusal);
        };
    }

    private CompletableFuture<HttpReply> runOn(int shard, HttpCall call) {
        var visit = shards.enter(shard);
        if (visit == null) {
            throw HttpError.logNotOpen();
        }
        return visit.until(
                () -> run(choose(onPath(visit.shard().routes().all(), call.uri().rawPath()), call), call),
                Errors.NOT_LEADER_OR_FOLLOWER);
    }

    private CompletableFuture<HttpReply> forward(ShardRoutes shard, HttpCall call) {
        return CompletableFuture.supplyAsync(() -> call.encode(call.caller().get()), workers.plain())
                .thenCompose(shard::forwardToLeader)
                .thenApply(HttpCall::decodeReply);
    }

    private static List<Route> onPath(List<Route> routes, String path) {
        return routes.stream()
                .filter(route -> route.path().matcher(path).matches())
                .toList();
    }

    /** Chooses among the routes of the call's path by its method, and checks the names of its parameters. */
    private static Route choose(List<Route> onPath, HttpCall call) {
        Route route = onPath.stream()
                .filter(each -> each.method().equals(call.method()))
                .findFirst()
                .orElseThrow(() -> onPath.isEmpty()
                        ? new HttpError(
                                HttpResponseStatus.NOT_FOUND, "The API has no such route. See docs/http-api.md.")
                        : new HttpError(
                                HttpResponseStatus.METHOD_NOT_ALLOWED,
                                "Use " + onPath.get(0).method() + " on this route."));
        for (String name : call.uri().parameters().keySet()) {
            if (!route.parameters().contains(name)) {
                throw HttpError.badRequest(
                        "There is no parameter '" + name + "'. This route takes " + route.parameters() + ".");
            }
        }
        return route;
    }

    private CompletableFuture<HttpReply> run(Route route, HttpCall call) {
        return run(route, call, workers.forRoute(route), route.handler());
    }

    /** Checks the caller's permissions and runs a handler of the route, both on a worker. */
    private CompletableFuture<HttpReply> run(
            Route route, HttpCall call, Executor threads, Function<ApiCall, HttpReply> handler) {
        MatchResult match =
                route.path().matcher(call.uri().rawPath()).results().findFirst().orElseThrow();
        List<String> parts = IntStream.rangeClosed(1, match.groupCount())
                .mapToObj(match::group)
                .map(QueryStringDecoder::decodeComponent)
                .toList();
        return CompletableFuture.supplyAsync(
                () -> {
                    var matched = new ApiCall(
                            parts,
                            call.uri().parameters(),
                            call.body(),
                            route.permission().login() ? call.caller().get() : Permissions.ALL);
                    route.permission().check().accept(matched);
                    return handler.apply(matched);
                },
                threads);
    }

    private Permissions permissionsOf(Channel channel, String authorization) {
        return authenticator
                .permissionsOf(channel, authorization)
                .orElseThrow(() -> new HttpError(
                        HttpResponseStatus.UNAUTHORIZED,
                        "Log in as Kafka's clients do here: with a name and a password, a token or a certificate."));
    }

    static HttpReply refusal(Throwable thrown) {
        Throwable failure = Errors.maybeUnwrapException(thrown);
        HttpResponseStatus status = HttpResponseStatus.INTERNAL_SERVER_ERROR;
        if (failure instanceof HttpError error) {
            status = error.status();
        } else if (failure instanceof AuthorizationException) {
            status = HttpResponseStatus.FORBIDDEN;
        } else if (failure instanceof UnknownTopicOrPartitionException) {
            status = HttpResponseStatus.NOT_FOUND;
        } else if (failure instanceof ApiException) {
            status = failure instanceof RetriableException
                    ? HttpResponseStatus.SERVICE_UNAVAILABLE
                    : HttpResponseStatus.BAD_REQUEST;
        } else if (failure instanceof DamagedFileException) {
            return HttpReply.of(
                    status,
                    Json.object()
                            .put(
                                    "error",
                                    failure.getMessage()
                                            + ". If that is a pending record, 'tarry delayed damaged --drop --handle H' drops it."));
        } else {
            LOG.error("An HTTP request failed.", failure);
        }
        return HttpReply.of(status, Json.object().put("error", failure.getMessage()));
    }
}
