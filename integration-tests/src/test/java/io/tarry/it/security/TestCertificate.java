package io.tarry.it.security;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;

/** A key and a self-signed certificate for 127.0.0.1, as a PKCS12 store, as one PEM file, and the certificate alone. */
record TestCertificate(Path store, Path pem, Path certificate) {
    static final String PASSWORD = "store-secret";

    static TestCertificate create(String name) throws IOException, GeneralSecurityException {
        return create(name, "EC");
    }

    static TestCertificate create(String name, String keyAlgorithm) throws IOException, GeneralSecurityException {
        Path folder = Build.newFolder(name);
        Path store = folder.resolve("store.p12");
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        ChildProcess.start(List.of(
                        keytool,
                        "-J-XX:TieredStopAtLevel=1",
                        "-genkeypair",
                        "-alias",
                        name,
                        "-keyalg",
                        keyAlgorithm,
                        "-dname",
                        "CN=" + name + ",O=Test",
                        "-ext",
                        "san=ip:127.0.0.1,dns:localhost",
                        "-keystore",
                        store.toString(),
                        "-storepass",
                        PASSWORD))
                .awaitSuccess();
        KeyStore keys = KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray());
        String certificate = pem("CERTIFICATE", keys.getCertificate(name).getEncoded());
        String key =
                pem("PRIVATE KEY", keys.getKey(name, PASSWORD.toCharArray()).getEncoded());
        return new TestCertificate(
                store,
                Files.writeString(folder.resolve("all.pem"), key + certificate),
                Files.writeString(folder.resolve("certificate.pem"), certificate));
    }

    private static String pem(String kind, byte[] bytes) {
        return "-----BEGIN %s-----\n%s\n-----END %s-----\n"
                .formatted(kind, Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes), kind);
    }

    /** Returns the settings with which a Java client trusts this certificate. */
    String trusted() {
        return "ssl.truststore.type=PEM\nssl.truststore.location=" + certificate + "\n";
    }

    /** Returns the settings with which a Java client presents this certificate. */
    String shown() {
        return "ssl.keystore.type=PEM\nssl.keystore.location=" + pem + "\n";
    }
}
