package io.tarry.server.http;

import io.netty.handler.codec.http.HttpResponseStatus;

/** A request is refused. The message gives the cause and the remedy. */
final class HttpError extends RuntimeException {
    private final transient HttpResponseStatus status;

    HttpError(HttpResponseStatus status, String message) {
        super(message, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
        this.status = status;
    }

    static HttpError badRequest(String message) {
        return new HttpError(HttpResponseStatus.BAD_REQUEST, message);
    }

    HttpResponseStatus status() {
        return status;
    }
}
