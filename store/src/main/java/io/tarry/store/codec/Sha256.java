package io.tarry.store.codec;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** The hash for keys and ids that must not collide, even if someone has chosen them to. */
public final class Sha256 {
    private Sha256() {}

    public static MessageDigest newDigest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform has SHA-256", e);
        }
    }
}
