package io.tarry.server.http;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.handler.codec.http.HttpMethod;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * One thing that the API does.
 *
 * @param path a pattern, whose groups are the call's path parts
 * @param parameters the names that its query may have
 * @param handler runs on the server's one thread, so it must not block
 */
record Route(
        HttpMethod method,
        Pattern path,
        List<String> parameters,
        Function<Call, CompletableFuture<? extends JsonNode>> handler) {}
