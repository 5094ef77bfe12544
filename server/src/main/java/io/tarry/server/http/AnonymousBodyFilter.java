package io.tarry.server.http;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.tarry.server.http.route.HttpError;

/**
 * Discards the large body of an unauthenticated request as it arrives, so that a client cannot use up memory before it
 * logs in. The request is passed on without its body, and is refused later.
 */
final class AnonymousBodyFilter extends ChannelInboundHandlerAdapter {
    private static final int MAX_ANONYMOUS_BYTES = 64 * 1024;

    private final HttpAuthenticator authenticator;
    private boolean dropping;

    AnonymousBodyFilter(HttpAuthenticator authenticator) {
        this.authenticator = authenticator;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HttpRequest head) {
            dropping = head.decoderResult().isSuccess()
                    && (HttpUtil.isTransferEncodingChunked(head)
                            || HttpUtil.getContentLength(head, 0L) > MAX_ANONYMOUS_BYTES)
                    && !isLoggedIn(context, head);
            if (dropping) {
                head.headers().remove(HttpHeaderNames.AUTHORIZATION);
            }
        }
        if (dropping && message instanceof HttpContent part) {
            part.release();
            if (part instanceof LastHttpContent) {
                context.fireChannelRead(LastHttpContent.EMPTY_LAST_CONTENT);
            }
        } else {
            context.fireChannelRead(message);
        }
    }

    private boolean isLoggedIn(ChannelHandlerContext context, HttpRequest head) {
        try {
            return authenticator
                    .permissionsOf(context.channel(), head.headers().get(HttpHeaderNames.AUTHORIZATION, ""))
                    .isPresent();
        } catch (HttpError usersNotLoadedYet) { // The router meets the same error, and answers with it.
            return false;
        }
    }
}
