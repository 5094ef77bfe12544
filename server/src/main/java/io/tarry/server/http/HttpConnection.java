package io.tarry.server.http;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.timeout.ReadTimeoutException;

/** Answers a connection's requests, one at a time: it reads the next only once an answer has been sent. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel, and a failed close has no remedy.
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
        if (!(cause instanceof ReadTimeoutException)) { // That is how an idle connection ends.
            router.failures()
                    .warn(
                            "Closing the HTTP connection from {}: {}",
                            context.channel().remoteAddress(),
                            cause.getClass().getSimpleName());
        }
        context.close();
    }
}
