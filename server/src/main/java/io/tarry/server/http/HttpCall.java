package io.tarry.server.http;

import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.tarry.broker.access.AccessView;
import io.tarry.broker.access.Permissions;
import io.tarry.server.http.route.HttpReply;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.utils.Utils;

/**
 * An HTTP request apart from its connection, so that a follower can forward it to the leader. The follower has logged the
 * caller in, and the leader applies its own access rules to that caller.
 *
 * <pre>
 * request  | method | URI | type of principal | name of principal | address | body |
 * reply    | status (4) | content type | body |
 * </pre>
 *
 * @param caller logs the caller in, which may take milliseconds
 */
record HttpCall(HttpMethod method, QueryStringDecoder uri, ByteBuffer body, Supplier<Permissions> caller) {

    static QueryStringDecoder parseUri(String uri) {
        return QueryStringDecoder.builder().semicolonIsNormalChar(true).build(uri);
    }

    ByteBuffer encode(Permissions loggedIn) {
        return new Encoder()
                .putString(method.name())
                .putString(uri.uri())
                .putString(loggedIn.principal().getPrincipalType())
                .putString(loggedIn.principal().getName())
                .putBytes(ByteBuffer.wrap(loggedIn.address().getAddress()))
                .putBytes(body.duplicate())
                .toBuffer();
    }

    static HttpCall decode(ByteBuffer forwarded, AccessView access) {
        var in = new Decoder(forwarded);
        HttpMethod method = HttpMethod.valueOf(in.getString());
        QueryStringDecoder uri = parseUri(in.getString());
        var principal = new KafkaPrincipal(in.getString(), in.getString());
        try {
            Permissions caller =
                    access.permissionsOf(principal, InetAddress.getByAddress(Utils.toArray(in.getBytes())));
            return new HttpCall(method, uri, in.getBytes(), () -> caller);
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(e);
        }
    }

    static ByteBuffer encodeReply(HttpReply reply) {
        return new Encoder()
                .putInt(reply.status().code())
                .putString(reply.contentType())
                .putBytes(ByteBuffer.wrap(reply.body()))
                .toBuffer();
    }

    static HttpReply decodeReply(ByteBuffer reply) {
        var in = new Decoder(reply);
        return new HttpReply(HttpResponseStatus.valueOf(in.getInt()), in.getString(), Utils.toArray(in.getBytes()));
    }
}
