package io.tarry.protocol.login;

import io.tarry.store.monitor.ThrottledLog;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;
import org.jose4j.jwt.JwtClaims;
import org.jose4j.jwt.MalformedClaimException;
import org.jose4j.jwt.consumer.InvalidJwtException;
import org.jose4j.jwt.consumer.JwtConsumer;
import org.jose4j.jwt.consumer.JwtConsumerBuilder;
import org.slf4j.LoggerFactory;

/** Checks signed JSON web tokens. Thread-safe. */
final class OAuthTokenValidator {
    private final ThrottledLog refusedLog =
            new ThrottledLog(LoggerFactory.getLogger(OAuthTokenValidator.class), System::nanoTime);

    private final JwtConsumer checks;
    private final String subjectClaim;

    OAuthTokenValidator(SecurityConfig config) {
        String issuer = config.text(SecurityConfig.ISSUER);
        List<String> audience = config.list(SecurityConfig.AUDIENCE);
        if (issuer.isEmpty() || audience.isEmpty()) {
            throw config.wrong("It would take tokens that were meant for other services. Set %s and %s."
                    .formatted(SecurityConfig.ISSUER, SecurityConfig.AUDIENCE));
        }
        subjectClaim = config.text(SecurityConfig.SUBJECT_CLAIM);
        checks = new JwtConsumerBuilder()
                .setVerificationKeyResolver(new SigningKeys(config)::find)
                .setExpectedIssuer(issuer)
                .setExpectedAudience(audience.toArray(String[]::new))
                .setRequireExpirationTime()
                .setAllowedClockSkewInSeconds((int) config.number(SecurityConfig.CLOCK_SKEW_SECONDS))
                .build();
    }

    /** Returns empty unless the token is currently valid. This may wait for the issuer's keys to be fetched. */
    Optional<OAuthBearerToken> check(String token) {
        try {
            JwtClaims claims = checks.processToClaims(token);
            String subject = claims.getStringClaimValue(subjectClaim);
            return subject == null || subject.isBlank()
                    ? Optional.empty()
                    : Optional.of(new BasicOAuthBearerToken(
                            token, Set.of(), claims.getExpirationTime().getValueInMillis(), subject, null));
        } catch (InvalidJwtException e) {
            // Log only the error codes, because the exception's messages quote the token.
            refusedLog.warn(
                    "A token was refused, with jose4j's error codes {}.",
                    e.getErrorDetails().stream()
                            .map(error -> error.getErrorCode())
                            .toList());
            return Optional.empty();
        } catch (MalformedClaimException | ArithmeticException notOfItsType) {
            return Optional.empty();
        }
    }
}
