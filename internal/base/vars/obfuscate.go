package vars

import (
	"math/big"
	"strings"
)

// ObfuscatedPrefix starts a password in Kettle's stored form. That form is no encryption: anyone can reverse it.
const ObfuscatedPrefix = "Encrypted "

// seed is the number that Kettle XORs passwords with.
func (s *Scope) seed() *big.Int {
	given, _ := s.Get("KETTLE_TWO_WAY_PASSWORD_ENCODER_SEED")
	seed, ok := new(big.Int).SetString(given.Value, 10)
	if !ok {
		seed, _ = new(big.Int).SetString("0933910847463829827159347601486730416058", 10)
	}
	return seed
}

// byteRange returns how many values n bytes can hold.
func byteRange(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*n)) }

// Obfuscate returns a password in Kettle's stored form.
func (s *Scope) Obfuscate(password string) string {
	if password == "" {
		return ObfuscatedPrefix
	}
	n := new(big.Int).SetBytes([]byte(password))
	if password[0] >= 0x80 { // Java reads the bytes as signed
		n.Sub(n, byteRange(len(password)))
	}
	return ObfuscatedPrefix + n.Xor(n, s.seed()).Text(16)
}

// Reveal undoes Obfuscate. It returns any other text as it is.
func (s *Scope) Reveal(text string) string {
	hex, obfuscated := strings.CutPrefix(text, ObfuscatedPrefix)
	if !obfuscated {
		return text
	}
	n, ok := new(big.Int).SetString(strings.TrimSpace(hex), 16)
	if !ok {
		return ""
	}
	n.Xor(n, s.seed())
	if n.Sign() < 0 {
		n.Add(n, byteRange(new(big.Int).Not(n).BitLen()/8+1))
	}
	return string(n.Bytes())
}
