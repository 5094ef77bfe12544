package io.tarry.server.http.route;

import io.netty.handler.codec.http.HttpResponseStatus;

/** Thrown to refuse a request with an HTTP status. The message gives the cause and the remedy. */
public final class HttpError extends RuntimeException {
    private final transient HttpResponseStatus status;

    public HttpError(HttpResponseStatus status, String message) {
        super(message, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
        this.status = status;
    }

    public static HttpError badRequest(String message) {
        return new HttpError(HttpResponseStatus.BAD_REQUEST, message);
    }

    public static HttpError logNotOpen() {
        return new HttpError(
                HttpResponseStatus.SERVICE_UNAVAILABLE,
                "This node's log is not open, because the node is starting, is copying the log, has just lost the lead or holds no shard. Try again, or ask another node.");
    }

    public HttpResponseStatus status() {
        return status;
    }
}
