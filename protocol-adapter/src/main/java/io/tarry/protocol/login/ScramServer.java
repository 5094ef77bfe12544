package io.tarry.protocol.login;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.access.UserCredentials;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import javax.security.sasl.SaslException;
import javax.security.sasl.SaslServer;
import org.apache.kafka.common.security.scram.ScramCredential;
import org.apache.kafka.common.security.scram.internals.ScramFormatter;
import org.apache.kafka.common.security.scram.internals.ScramMechanism;
import org.apache.kafka.common.security.scram.internals.ScramMessages.ClientFinalMessage;
import org.apache.kafka.common.security.scram.internals.ScramMessages.ClientFirstMessage;
import org.apache.kafka.common.security.scram.internals.ScramMessages.ServerFinalMessage;
import org.apache.kafka.common.security.scram.internals.ScramMessages.ServerFirstMessage;
import org.jspecify.annotations.Nullable;

/**
 * The server side of one SCRAM login (RFC 5802), built on Kafka's message and hashing classes. Kafka's own server
 * rejects librdkafka before 2.6.1, which sends its part of the nonce twice. This server accepts exactly that form too.
 * It is safe because the proof still covers the server's fresh part of the nonce.
 */
final class ScramServer implements SaslServer {
    private final ScramMechanism mechanism;
    private final ScramFormatter formatter;
    private final UserCredentials users;
    private @Nullable Challenge challenge;
    private boolean complete;

    private record Challenge(
            ClientFirstMessage asked, ServerFirstMessage answered, String user, ScramCredential credential) {}

    ScramServer(ScramMechanism mechanism, UserCredentials users) throws NoSuchAlgorithmException {
        this.mechanism = mechanism;
        this.formatter = new ScramFormatter(mechanism);
        this.users = users;
    }

    @Override
    public byte[] evaluateResponse(byte[] message) throws SaslException {
        try {
            return challenge == null
                    ? challenge(new ClientFirstMessage(message))
                    : verify(challenge, new ClientFinalMessage(message));
        } catch (GeneralSecurityException e) {
            throw new SaslException("The credential is unusable", e);
        }
    }

    private byte[] challenge(ClientFirstMessage asked) throws SaslException {
        String user = ScramFormatter.username(asked.saslName());
        ScramCredential credential = users.credentialsOf(user).get(mechanism);
        if (credential == null
                || asked.extensions().tokenAuthenticated()
                || !(asked.authorizationId().isEmpty()
                        || asked.authorizationId().equals(user))) {
            throw new SaslException("There is no such user, or it asks to act as another");
        }
        var answer = new ServerFirstMessage(
                asked.nonce(), formatter.secureRandomString(), credential.salt(), credential.iterations());
        challenge = new Challenge(asked, answer, user, credential);
        return answer.toBytes();
    }

    private byte[] verify(Challenge given, ClientFinalMessage last) throws SaslException, GeneralSecurityException {
        String nonce = given.answered().nonce();
        byte[] storedKey = given.credential().storedKey();
        byte[] signature = formatter.clientSignature(storedKey, given.asked(), given.answered(), last);
        if (!(last.nonce().equals(nonce) || last.nonce().equals(given.asked().nonce() + nonce))
                || !MessageDigest.isEqual(storedKey, formatter.storedKey(signature, last.proof()))) {
            throw new SaslException("The nonce or the proof is wrong");
        }
        complete = true;
        return new ServerFinalMessage(
                        null,
                        formatter.serverSignature(
                                given.credential().serverKey(), given.asked(), given.answered(), last))
                .toBytes();
    }

    @Override
    public boolean isComplete() {
        return complete;
    }

    @Override
    public String getAuthorizationID() {
        return requireNonNull(challenge).user();
    }

    @Override
    public String getMechanismName() {
        return mechanism.mechanismName();
    }

    @Override
    public @Nullable Object getNegotiatedProperty(String name) {
        return null;
    }

    @Override
    public byte[] unwrap(byte[] incoming, int offset, int length) {
        throw new IllegalStateException("SCRAM has no security layer");
    }

    @Override
    public byte[] wrap(byte[] outgoing, int offset, int length) {
        throw new IllegalStateException("SCRAM has no security layer");
    }

    @Override
    public void dispose() {}
}
