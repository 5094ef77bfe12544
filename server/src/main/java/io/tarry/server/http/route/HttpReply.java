package io.tarry.server.http.route;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;

/** The status, content type and body of an HTTP response. */
@SuppressWarnings("ArrayRecordComponent") // Replies are never compared.
public record HttpReply(HttpResponseStatus status, String contentType, byte[] body) {
    public static HttpReply of(JsonNode json) {
        return of(HttpResponseStatus.OK, json);
    }

    public static HttpReply of(HttpResponseStatus status, JsonNode json) {
        return new HttpReply(status, "application/json; charset=utf-8", (json + "\n").getBytes(UTF_8));
    }

    public FullHttpResponse toResponse() {
        var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, Unpooled.wrappedBuffer(body));
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, contentType)
                .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
                .set(
                        HttpHeaderNames.CONTENT_SECURITY_POLICY,
                        "default-src 'self'; frame-ancestors 'none'; form-action 'none'")
                .set("x-content-type-options", "nosniff");
        HttpUtil.setContentLength(response, body.length);
        return response;
    }
}
