package io.tarry.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.tarry.broker.Broker;
import io.tarry.server.show.Json;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a request to its route, and makes every outcome an answer in JSON. */
record Router(List<Route> routes) {
    private static final Logger LOG = LoggerFactory.getLogger(Router.class);
    private static final Pattern LOOPBACK = Pattern.compile("(?i)(localhost|127\\.0\\.0\\.1|\\[::1])(:[0-9]+)?");

    static Router of(Broker broker) {
        return new Router(new RecordRoutes(broker).routes());
    }

    /** The request may be released once this returns. */
    CompletableFuture<FullHttpResponse> answer(FullHttpRequest request) {
        try {
            check(request);
            return route(request)
                    .handle((json, failure) -> failure == null ? reply(HttpResponseStatus.OK, json) : refusal(failure));
        } catch (RuntimeException e) {
            return CompletableFuture.completedFuture(refusal(e));
        }
    }

    /** A page from another site can make a browser send requests here, also under a name of its own that means loopback. */
    private static void check(FullHttpRequest request) {
        if (request.decoderResult().isFailure()) {
            throw HttpError.badRequest(
                    request.decoderResult().cause() instanceof TooLongFrameException
                            ? "The request line and the headers may each take " + HttpApi.MAX_HEAD_BYTES + " bytes."
                            : "This port speaks HTTP. Kafka's clients need the broker's other port.");
        }
        String host = request.headers().get(HttpHeaderNames.HOST, "");
        String origin = request.headers().get(HttpHeaderNames.ORIGIN);
        if (!LOOPBACK.matcher(host).matches() || (origin != null && !origin.equalsIgnoreCase("http://" + host))) {
            throw new HttpError(
                    HttpResponseStatus.FORBIDDEN, "Call this API as localhost, and not from another site's page.");
        }
    }

    private CompletableFuture<? extends JsonNode> route(FullHttpRequest request) {
        QueryStringDecoder uri =
                QueryStringDecoder.builder().semicolonIsNormalChar(true).build(request.uri());
        String path = uri.rawPath();
        try {
            uri.path();
            uri.parameters();
        } catch (IllegalArgumentException e) {
            throw HttpError.badRequest(
                    "The URL has a % that two hexadecimal digits do not follow. Write % itself as %25.");
        }
        List<Route> onPath = routes.stream()
                .filter(route -> route.path().matcher(path).matches())
                .toList();
        Route route = onPath.stream()
                .filter(each -> each.method().equals(request.method()))
                .findFirst()
                .orElseThrow(() -> onPath.isEmpty()
                        ? new HttpError(
                                HttpResponseStatus.NOT_FOUND, "The API has no such route. See docs/http-api.md.")
                        : new HttpError(
                                HttpResponseStatus.METHOD_NOT_ALLOWED,
                                "Use " + onPath.get(0).method() + " on this route."));
        for (String name : uri.parameters().keySet()) {
            if (!route.parameters().contains(name)) {
                throw HttpError.badRequest(
                        "There is no parameter '" + name + "'. This route takes " + route.parameters() + ".");
            }
        }
        MatchResult match = route.path().matcher(path).results().findFirst().orElseThrow();
        List<String> parts = IntStream.rangeClosed(1, match.groupCount())
                .mapToObj(match::group)
                .map(QueryStringDecoder::decodeComponent)
                .toList();
        return route.handler()
                .apply(new Call(parts, uri.parameters(), request.content().toString(UTF_8)));
    }

    private static FullHttpResponse refusal(Throwable thrown) {
        Throwable failure = Errors.maybeUnwrapException(thrown);
        HttpResponseStatus status = HttpResponseStatus.INTERNAL_SERVER_ERROR;
        if (failure instanceof HttpError error) {
            status = error.status();
        } else if (failure instanceof UnknownTopicOrPartitionException) {
            status = HttpResponseStatus.NOT_FOUND;
        } else if (failure instanceof ApiException) {
            status = failure instanceof RetriableException
                    ? HttpResponseStatus.SERVICE_UNAVAILABLE
                    : HttpResponseStatus.BAD_REQUEST;
        } else {
            LOG.error("An HTTP request failed.", failure);
        }
        return reply(status, Json.object().put("error", failure.getMessage()));
    }

    private static FullHttpResponse reply(HttpResponseStatus status, JsonNode json) {
        var response = new DefaultFullHttpResponse(
                HttpVersion.HTTP_1_1, status, Unpooled.wrappedBuffer((json + "\n").getBytes(UTF_8)));
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, "application/json; charset=utf-8")
                .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
                .set("x-content-type-options", "nosniff");
        HttpUtil.setContentLength(response, response.content().readableBytes());
        return response;
    }
}
