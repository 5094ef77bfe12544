package io.tarry.server.http;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.timeout.ReadTimeoutException;

/**
 * Handles a connection's requests one at a time. It reads the next request only after the previous response has been
 * sent.
 */
// A failed write closes the channel, and nothing can be done about a failed close.
@SuppressWarnings("FutureReturnValueIgnored")
final class HttpConnection extends SimpleChannelInboundHandler<FullHttpRequest> {

    private final Router router;

    HttpConnection(Router router) {
        this.router = router;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
        context.channel().config().setAutoRead(false);
        boolean keepAlive =
                HttpUtil.isKeepAlive(request) && request.decoderResult().isSuccess();
        router.answer(request, context.channel()).thenAccept(response -> {
            HttpUtil.setKeepAlive(response, keepAlive);
            context.writeAndFlush(response).addListener(sent -> {
                if (keepAlive && sent.isSuccess()) {
                    context.channel().config().setAutoRead(true);
                } else {
                    context.close();
                }
            });
        });
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof ReadTimeoutException)) { // A read timeout is the normal end of an idle connection.
            router.failures()
                    .warn(
                            "Closing the HTTP connection from {}: {}",
                            context.channel().remoteAddress(),
                            cause.getClass().getSimpleName());
        }
        context.close();
    }
}
